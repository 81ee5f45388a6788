/* What a bundle needs of a host, from its manifest. */
#pragma once

#include "common/cuda_releases.h"
#include "probe/findings.h"

struct needs {
    const char *root, *name; /* NULL when the node is checked alone */
    const char *glibc;       /* or NULL */
    const char *cpu;         /* flags, separated by spaces */
    const char *framework;   /* or NULL */
    struct gpu_stack stack;
    const struct cuda_release *release; /* NULL if unknown */
    const char *libraries[LIBRARY_LIMIT];
    size_t library_count;
};

/* Exits if the manifest cannot be read. */
struct needs needs_read(const char *root);
/* `cuda` may be NULL. */
struct needs needs_without_bundle(const char *cuda);
