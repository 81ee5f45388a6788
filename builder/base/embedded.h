/* Recipes, locks and everything that is copied into bundles are compiled into tfbundle. */
#pragma once

#include "base/base.h"

struct embedded_file {
    const char *name, *data, *end; /* A NUL stands at `end`. */
};

/* tools/embed.sh writes this table. The last entry has no name. */
extern const struct embedded_file embedded_files[];

/* `data` is NULL if there is no such file. */
struct bytes embedded_find(const char *name);
/* Returns a text file with each value in place of its "@KEY@". The last fact has no key. */
const char *embedded_fill(struct arena *arena, const char *name, const struct pair *facts);
/* Each makes a fact of a macro. */
// clang-format off
#define EMBEDDED_TEXT(macro) { #macro, macro }
#define EMBEDDED_NUMBER(macro) { #macro, arena_format(arena, "%d", macro) }
// clang-format on
