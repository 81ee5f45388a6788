/* The catalogue tells the probe and tfbundle what each built-in recipe needs, without a build. */
#pragma once

#include <stdint.h>

#include "common/gpu_support.h"

struct catalogue_size {
    uint32_t mib, files;
};

struct catalogue_entry {
    const char *recipe, *glibc;
    bool needs_avx;
    struct gpu_stack stack; /* Its `measured` is false if stand-ins replaced real files. */
    struct catalogue_size bundle, left_out; /* Both are zero with stand-ins. */
};

/* In a .def file, each row is one distinct set of SASS targets, PTX targets and PTX version. */
#define CODE_ROWS(...) ((const struct gpu_code[]){ __VA_ARGS__ })
#define CODE(...) CODE_ROWS(__VA_ARGS__), sizeof(CODE_ROWS(__VA_ARGS__)) / sizeof(struct gpu_code)

/* `machine` is uname's name for a processor. The last entry has no recipe. */
const struct catalogue_entry *catalogue_of(const char *machine);
