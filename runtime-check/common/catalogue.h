/* What each built-in recipe needs of a node, known without building it. tfbundle uses this too. */
#pragma once

#include <stdint.h>

#include "common/gpu_support.h"

struct catalogue_size {
    uint32_t mib, files;
};

struct catalogue_entry {
    const char *recipe, *glibc;
    bool needs_avx;
    struct gpu_stack stack; /* `measured` is false if stand-ins took the place of real files */
    struct catalogue_size bundle, left_out; /* zero with stand-ins */
};

/* For the rows of a .def file. Each is one distinct set of targets: SASS, PTX and PTX's version. */
#define CODE_ROWS(...) ((const struct gpu_code[]){ __VA_ARGS__ })
#define CODE(...) CODE_ROWS(__VA_ARGS__), sizeof(CODE_ROWS(__VA_ARGS__)) / sizeof(struct gpu_code)

/* The last entry has no recipe. */
extern const struct catalogue_entry catalogue[];
