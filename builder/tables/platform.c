#include "tables/platform.h"

#include <elf.h>

#include "common/machine.h"

const struct platform platform_x86_64 = {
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
    .page_bytes = 4 << 10,
};

/* These are NVIDIA's servers, which it calls SBSA. Jetson has other libraries. */
const struct platform platform_aarch64 = {
    .title = "aarch64",
    .machine = "aarch64",
    .elf_machine = EM_AARCH64,
    .loader = "lib/ld-linux-aarch64.so.1",
    .multiarch = "aarch64-linux-gnu",
    .ldconfig_tag = "AArch64",
    .conda_subdir = "linux-aarch64",
    .conda_sysroot = "aarch64-conda-linux-gnu/sysroot/",
    .cuda_target = "sbsa-linux",
    .oci_architecture = "arm64",
    .sif_architecture = "04",
    .oldest_glibc = "2.17",
    .page_bytes = 64 << 10,
};

static const struct platform *const platforms[] = { &platform_x86_64, &platform_aarch64 };

const struct platform *platform_host(void)
{
    return platform_stored(OWN_MACHINE);
}

const struct platform *platform_stored(const char *machine)
{
    for (size_t i = 0; i < COUNT_OF(platforms); i++) {
        if (!machine || text_equal(machine, platforms[i]->machine))
            return platforms[i];
    }
    return NULL;
}

bool platform_is_machine(const char *text)
{
    return platform_stored(text) != NULL;
}

int platform_parse(const char *typed, const struct platform **out, struct error *err)
{
    const char *bare = text_after(typed, "linux/") ? typed + strlen("linux/") : typed;
    *out = NULL;
    for (size_t i = 0; i < COUNT_OF(platforms); i++) {
        const char *names[] = { platforms[i]->machine, platforms[i]->title,
                                platforms[i]->conda_subdir, platforms[i]->oci_architecture };
        for (size_t j = 0; j < COUNT_OF(names); j++)
            *out = strcasecmp(bare, names[j]) == 0 ? platforms[i] : *out;
    }
    return !*out ? error_usage(err, "--platform needs " PLATFORM_CHOICES ", not '%s'", typed) : 0;
}

const char *platform_to_store(const struct platform *platform)
{
    bool goes_without_saying = platform == &platform_x86_64 && platform == platform_host();
    return platform && !goes_without_saying ? platform->machine : NULL;
}

int platform_require_host(const struct platform *platform, const char *name, struct error *err)
{
    if (platform == platform_host())
        return 0;
    error_set(err, "%s is for %s processors, and this machine is %s", name, platform->title,
              platform_host()->title);
    err->needs_machine = platform->machine;
    return -1;
}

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
