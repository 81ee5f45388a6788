/* Writes a new recipe: a stack or another recipe, and the user's wishes on top. */
#pragma once

#include "inputs/project.h"

struct draft {
    struct project *project;     /* translated; more notes are added */
    const char *path;            /* where the recipe will lie */
    const struct json *document; /* the keys to start from; NULL to extend `base` */
    const struct recipe *base;   /* what that is, merged */
    /* Each is NULL to keep the base's. */
    const char *summary, *glibc, *python;
    const char *version; /* of the framework; the wishes are known to allow it */
};

/* `*recipe` is what `*text` will load as. */
int draft_compose(const struct draft *draft, const char **text, struct recipe **recipe,
                  struct error *err);
/* Prints the notes as warnings. */
void draft_print_notes(const struct project *project);
