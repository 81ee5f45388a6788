/* Files compiled into tfbundle: recipes, locks and everything that is copied into bundles. */
#pragma once

#include "base/stream.h"

struct embedded_file {
    const char *name, *data, *end; /* a NUL stands at `end` */
};

/* Written by tools/embed.sh. The last entry has no name. */
extern const struct embedded_file embedded_files[];

/* `data` is NULL if there is no such file. */
struct bytes embedded_find(const char *name);
