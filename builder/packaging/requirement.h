/* One Python requirement, such as "pandas[plot]>=1.3,<2; python_version > '3.7'", and file names
 * that stand for one. uv has the last word on each: this is enough to choose a stack by. */
#pragma once

#include "base/memory.h"

struct requirement {
    const char *project;   /* normalised */
    const char *extras;    /* with its brackets, or "" */
    const char *specifier; /* without white space, or "" */
    const char *url;       /* what follows "@", or NULL */
    const char *marker;    /* or NULL */
};

/* The error says what is wrong, but not where. */
int requirement_parse(struct arena *arena, const char *text, struct requirement *out,
                      struct error *err);
/* Without its address. */
const char *requirement_print(struct arena *arena, const struct requirement *requirement);
/* Compares release numbers alone: 2.0rc1 counts as 2.0. */
bool requirement_allows(const struct requirement *requirement, const char *version);
/* The one version that it pins, or NULL. */
const char *requirement_exact(const struct requirement *requirement);

bool requirement_is_archive(const char *file_name);
/* Splits the name of a wheel or a source archive. False if it does not hold both parts. */
bool requirement_of_file(struct arena *arena, const char *file_name, const char **project,
                         const char **version);
