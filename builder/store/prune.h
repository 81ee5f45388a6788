#pragma once

#include "store/entries.h"

struct store_usage {
    struct {
        uint64_t count, size_bytes;
    } parts[PART_COUNT];
    size_t running, spared; /* These count commands that use the store, and items left to them. */
};

void store_measure(struct arena *arena, const char *store, struct store_usage *found);
/* Removes what no running command uses, and what was last used at least that long ago. Other users'
 * entries stay unless this user may delete them. */
int store_prune(struct arena *arena, const char *store, long age_days, struct store_usage *removed,
                struct error *err);
