/* What each built-in recipe needs of a node, known without building it. tfbundle uses this too. */
#pragma once

#include "common/gpu_support.h"

struct catalogue_entry {
    const char *recipe, *glibc;
    bool needs_avx;
    struct gpu_stack stack;
};

/* The last entry has no recipe. */
extern const struct catalogue_entry catalogue[];
