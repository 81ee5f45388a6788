/* This reads what a bundle needs of a host from its manifest. `tfbundle check` describes an
 * environment, or an earlier release's bundle, in the same form. */
#pragma once

#include "common/cuda_releases.h"
#include "probe/findings.h"

struct texts {
    const char *items[LIBRARY_LIMIT];
    size_t count;
};

struct needs {
    const char *root, *name;   /* Both are NULL when the node is checked alone. */
    const char *platform;      /* This is uname's name for the processor. It may be NULL. */
    const char *glibc;         /* It may be NULL. */
    const char *cpu;           /* Spaces separate these flags. */
    const char *framework;     /* It may be NULL. */
    const char *cudnn_release; /* Unless NULL, the framework accepts only this, such as "7.0". */
    struct gpu_stack stack;
    /* For each row of the stack's code, this is the package that the build compiled it for, or
     * NULL. */
    const char **compiled_for;
    const struct cuda_release *release; /* It is NULL if unknown. */
    struct texts libraries;
    struct texts preload; /* The framework loads these too, and the libraries rely on them. */
    const char *remedy;   /* A fault in the libraries gets this advice. */

    /* The rest is for an environment. Its Python decides where libraries are found, so the probe is
     * told their paths. */
    bool is_environment;
    struct texts paths;          /* Each library has one. */
    const char *python, *script; /* The script checks the framework, and may be NULL. */
    const char *problem;         /* Unless NULL, this is already known to be wrong. */
};

/* These two exit if the file cannot be read, or is damaged. */
struct needs needs_of_bundle(const char *root);
struct needs needs_of_description(const char *description_path);
/* `cuda` may be NULL. */
struct needs needs_without_bundle(const char *cuda);
/* Returns the place of the first library whose name starts like that, or -1. */
int needs_find_library(const struct needs *needs, const char *start);
