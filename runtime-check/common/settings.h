/* Every shell, the modulefiles and the images take their variables from this table. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* `saved` holds the value from before the first activation. */
static const struct setting {
    const char *name, *saved, *below_root;
    bool is_list;
} settings[] = {
    { "PATH", "TFBUNDLE_SAVED_PATH", "/bin", true },
    { "LD_LIBRARY_PATH", "TFBUNDLE_SAVED_LD_LIBRARY_PATH", "/lib64", true },
    { "CUDA_HOME", "TFBUNDLE_SAVED_CUDA_HOME", "", false },
    { "CUDA_PATH", "TFBUNDLE_SAVED_CUDA_PATH", "", false },
    { "TFBUNDLE_ROOT", "TFBUNDLE_SAVED_ROOT", "", false },
};
enum {
    SETTING_COUNT = sizeof(settings) / sizeof(settings[0])
};

/* A bundle with CUDA and no nvcc has this file. It holds what `nvcc --version` must say for a
 * site's toolkit to be its CUDA_HOME. */
#define SETTINGS_SITE_NVCC "libexec/tfbundle/site-nvcc"

/* A bundle's pip leaves this file in the site-packages that it fills with --prefix or --root. */
#define OWN_PACKAGES ".tfbundle-packages"
/* This is the largest CUDA_CACHE_MAXSIZE that the driver allows. */
#define JIT_CACHE_BYTES "4294967296"
/* An image has the bundle, and an overlay for packages of its own, in these top directories. */
#define IMAGE_BUNDLE "tfbundle"
#define IMAGE_OVERLAY "tfbundle-overlay"

/* An overlay has this file, which activation points uv at. */
#define SETTINGS_UV_LIMITS "uv-limits.txt"

/* The loader would split this root at a semicolon, and search the wrong directories. */
static inline bool setting_applies(const struct setting *setting, const char *root)
{
    return !strchr(root, ';') || strcmp(setting->name, "LD_LIBRARY_PATH") != 0;
}
