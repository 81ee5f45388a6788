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
