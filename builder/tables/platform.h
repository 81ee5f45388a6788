/* A platform is the processor that bundles are for, under each name that some tool has for it. */
#pragma once

#include "base/base.h"

struct platform {
    const char *title;
    const char *machine; /* uname, wheel tags, markers and conda's archspec all use this name. */
    int elf_machine;
    const char *loader, *multiarch, *ldconfig_tag;
    const char *conda_subdir, *conda_sysroot, *cuda_target;
    const char *oci_architecture, *sif_architecture;
    const char *oldest_glibc;
};

/* This is the only platform so far. Recipes and bundles carry a pointer to it. */
extern const struct platform platform_default;

/* Each takes a file name without a directory. */
bool library_is_glibc(const char *name);
/* Beyond glibc, every wheel may expect these libraries of a host that has no display. */
bool library_is_manylinux(const char *name);
/* These libraries are of use only with a screen. */
bool library_needs_display(const char *name);
