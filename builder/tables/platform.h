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
    uint64_t page_bytes; /* Some nodes have pages of this size, and none has larger ones. */
};

extern const struct platform platform_x86_64, platform_aarch64;
#define PLATFORM_CHOICES "x86_64 or aarch64"

/* tfbundle carries the bundles' programs only for the processor that it was compiled for. */
const struct platform *platform_host(void);
/* Reads a stored `machine`. A file that names none is x86-64's. Returns NULL if it is unknown. */
const struct platform *platform_stored(const char *machine);
bool platform_is_machine(const char *text);
/* Reads the value of --platform, under any tool's name. */
int platform_parse(const char *typed, const struct platform **out, struct error *err);
/* Returns the `machine` that a new file must name, or NULL. `platform` may be NULL. */
const char *platform_to_store(const struct platform *platform);
/* Refuses work that would run or write programs for another processor. */
int platform_require_host(const struct platform *platform, const char *name, struct error *err);

/* Each takes a file name without a directory. */
bool library_is_glibc(const char *name);
/* Beyond glibc, every wheel may expect these libraries of a host that has no display. */
bool library_is_manylinux(const char *name);
/* These libraries are of use only with a screen. */
bool library_needs_display(const char *name);
