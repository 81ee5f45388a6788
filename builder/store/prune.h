/* Pruning goes by the names that tfbundle gives, because --cache may hold other things too. A
 * folder called "solver" is always taken for ours. */
#pragma once

#include "base/base.h"

enum store_part {
    PART_DOWNLOADS,
    PART_PARTIAL,
    PART_BYTECODE,
    PART_UNPACKED,
    PART_SOLVER,
    PART_COUNT
};

extern const char *const store_part_names[PART_COUNT];

struct store_usage {
    struct {
        uint64_t count, size_bytes;
    } parts[PART_COUNT];
    size_t running, spared; /* These count commands that use the store, and items left to them. */
};

void store_measure(struct arena *arena, const char *store, struct store_usage *found);
/* Removes what no running command uses, and what was last used at least that long ago. */
int store_prune(struct arena *arena, const char *store, long age_days, struct store_usage *removed,
                struct error *err);
