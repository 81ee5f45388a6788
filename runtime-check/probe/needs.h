/* What a bundle needs of a host, from its manifest. `tfbundle check` describes a conda or virtual
 * environment in the same form. */
#pragma once

#include "common/cuda_releases.h"
#include "probe/findings.h"

struct texts {
    const char *items[LIBRARY_LIMIT];
    size_t count;
};

struct needs {
    const char *root, *name;   /* NULL when the node is checked alone */
    const char *glibc;         /* or NULL */
    const char *cpu;           /* flags, separated by spaces */
    const char *framework;     /* or NULL */
    const char *cudnn_release; /* "7.0", if the framework accepts no other; else NULL */
    struct gpu_stack stack;
    const struct cuda_release *release; /* NULL if unknown */
    struct texts libraries;
    struct texts preload; /* what the framework has loaded beside them, and they rely on */
    const char *remedy;   /* for a fault in the libraries */

    /* The rest is for an environment. Its Python decides where libraries are found, so the probe is
     * told their paths. */
    bool is_environment;
    struct texts paths;          /* one for each library */
    const char *python, *script; /* the script is the framework's check, or NULL */
    const char *problem;         /* what is known to be wrong with it already, or NULL */
};

/* These two exit if the file cannot be read, or is damaged. */
struct needs needs_of_bundle(const char *root);
struct needs needs_of_environment(const char *description_path);
/* `cuda` may be NULL. */
struct needs needs_without_bundle(const char *cuda);
bool needs_has_cublas(const struct needs *needs);
