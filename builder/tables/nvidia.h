/* This table names NVIDIA's components, as packages and as libraries. */
#pragma once

#include "base/base.h"

enum nvidia_role {
    NVIDIA_NONE,
    NVIDIA_RUNTIME,
    NVIDIA_CUDNN,
    NVIDIA_LIBRARY,
    NVIDIA_COMPILER,
    NVIDIA_DRIVER
};

/* Spaces separate the names in each string. */
struct nvidia_component {
    enum nvidia_role role;
    const char *wheels;    /* Each also stands for its builds that end in -cu11, -cu12 and so on. */
    const char *conda;     /* These patterns also name a recipe's own files. */
    const char *libraries; /* A library's file name starts with one of these. */
    bool from_site;        /* --cuda-from supplies it, so its packages are then dropped. */
    bool code_counts;      /* Ordinary work needs it, so its code may rule a GPU out. */
};

/* These two return NULL for a package or a file name that is not NVIDIA's. */
const struct nvidia_component *nvidia_component_of(const char *package, bool is_on_pypi);
const struct nvidia_component *nvidia_component_of_library(const char *name);
/* A GPU library belongs in a bundle, and a library of the driver must come from the host. */
bool library_is_gpu(const char *name);
bool library_is_driver(const char *name);
