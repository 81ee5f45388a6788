/* What a bundle needs of a host, from its manifest. */
#pragma once

#include "common/cuda_releases.h"

struct needs {
    const char *root, *name;
    const char *cuda_name;              /* NULL for a bundle without CUDA */
    int cuda;                           /* 1000 * major + 10 * minor, or 0 */
    const struct cuda_release *release; /* NULL if the release is unknown */
};

/* Exits if the manifest cannot be read. */
struct needs needs_read(const char *root);
/* Orders dotted numbers. */
int version_compare(const char *left, const char *right);
/* The number at `index` of a dotted version, or 0. */
int version_part(const char *version, int index);
