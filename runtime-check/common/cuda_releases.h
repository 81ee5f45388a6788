/* This table has one row for each CUDA release. A level is 1000 * major + 10 * minor, as the driver
 * reports it. */
#pragma once

#include "common/gpu_support.h"
#include "common/gpu_table.h"
#include "common/versions.h"

struct cuda_release {
    const char *name;
    const char *driver;            /* This is the first Linux driver released with it. */
    const char *compatible_driver; /* Unless NULL, minor-version compatibility starts here. */
    const char *ptx_isa;
    int oldest_capability;
    int gcc;                  /* Its nvcc accepts this GCC, and conda-forge has it. */
    const char *default_gpus; /* Sources are compiled for these unless the recipe names others. */
};

/* The oldest comes first, and the last row has no name. */
extern const struct cuda_release cuda_releases[];

/* These two return NULL if there is none. */
const struct cuda_release *cuda_release_find(const char *name);
const struct cuda_release *cuda_release_at_level(int level);
/* Returns this release, or the nearest that the table has. NULL gives the newest. */
const struct cuda_release *cuda_release_for(const char *name);

/* Returns the oldest driver for a release, or NULL. `toolkit` is its full version, if known. */
const char *cuda_first_driver(const char *name, const char *toolkit);

int cuda_level(const char *name);
int cuda_level_of_driver(const char *driver);

enum driver_fit {
    DRIVER_FITS,
    DRIVER_MINOR_COMPATIBLE,
    DRIVER_TOO_OLD
};
/* `driver` is its dotted version, or "" if that is unknown. */
enum driver_fit cuda_driver_fit(const struct gpu_stack *stack, int driver_level,
                                const char *driver);
