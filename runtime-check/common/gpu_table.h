/* This table has one row for each compute capability of NVIDIA's GPUs. A capability is
 * 10 * major + minor, and a branch is the first number of a driver's version. */
#pragma once

#include <stdbool.h>

struct gpu_row {
    int capability;
    const char *generation;
    const char *first_cuda; /* This is the first of cuda_releases whose nvcc compiles for it. */
    int first_branch, last_branch;
    bool is_embedded; /* It is part of an Arm processor, as in a Jetson. */
};

/* The oldest comes first, and the last row has no capability. */
extern const struct gpu_row gpu_table[];

/* A capability without a row of its own gets the nearest earlier one. */
const struct gpu_row *gpu_table_find(int capability);
/* Returns the newest capability, up to `limit`, that this CUDA's nvcc knows, or else 0. An embedded
 * GPU counts only if it is the limit itself. */
int gpu_table_newest_for(const char *cuda, int limit);
