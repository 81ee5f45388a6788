#include "tables/platform.h"

#include <elf.h>

const struct platform platform_default = {
    .title = "x86-64",
    .machine = "x86_64",
    .elf_machine = EM_X86_64,
    .loader = "lib64/ld-linux-x86-64.so.2",
    .multiarch = "x86_64-linux-gnu",
    .ldconfig_tag = "x86-64",
    .conda_subdir = "linux-64",
    .conda_sysroot = "x86_64-conda-linux-gnu/sysroot/",
    .cuda_target = "x86_64-linux",
    .oci_architecture = "amd64",
    .sif_architecture = "02",
    .oldest_glibc = "2.17",
};

/* libcrypt.so.1 and libnsl.so.1 left glibc, and newer hosts lack them. */
bool library_is_glibc(const char *name)
{
    static const char *const names[] = {
        "libc.so.6",    "libm.so.6",      "libdl.so.2",  "libpthread.so.0", "librt.so.1",
        "libutil.so.1", "libresolv.so.2", "libanl.so.1", "libmvec.so.1",    "ld-linux-*.so.[12]",
        NULL,
    };
    return text_matches_any(name, names);
}

bool library_needs_display(const char *name)
{
    static const char *const names[] = { "libX*", "libxcb*", "libxkb*", "libwayland-*", NULL };
    return text_matches_any(name, names);
}

bool library_is_manylinux(const char *name)
{
    static const char *const names[] = { "libstdc++.so.6", "libgcc_s.so.1", "libz.so.1", NULL };
    return text_matches_any(name, names);
}
