/* This reads a requirement such as "pandas[plot]>=1.3,<2; python_version > '3.7'" well enough to
 * choose a stack. uv has the last word on each. */
#pragma once

#include "base/base.h"

struct requirement {
    const char *project;   /* The name is normalised. */
    const char *extras;    /* They keep their brackets, or are "". */
    const char *specifier; /* It has no white space, and may be "". */
    const char *url;       /* It is what follows "@", or NULL. */
    const char *marker;    /* It may be NULL. */
};

size_t requirement_name_length(const char *text);
/* The error says what is wrong, but not where. */
int requirement_parse(struct arena *arena, const char *text, struct requirement *out,
                      struct error *err);
/* The result leaves out the requirement's URL. */
const char *requirement_print(struct arena *arena, const struct requirement *requirement);
/* A pre-release or a build stands for its release: ">=2.0" allows 2.0rc1, and "==2.0+cpu" 2.0. */
bool requirement_allows(const struct requirement *requirement, const char *version);
/* Returns the one version that it pins, or NULL. */
const char *requirement_exact(const struct requirement *requirement);

bool requirement_is_archive(const char *file_name);
/* Splits the name of a wheel or a source archive. Returns false if a part is missing. */
bool requirement_of_file(struct arena *arena, const char *file_name, const char **project,
                         const char **version);
