#include "common/home.h"

#include <pwd.h>

#include "common/bundle.h"
#include "common/local_folder.h"
#include "common/variables.h"

/* This looks where Python does. */
static const char *find_home(void)
{
    const char *home = getenv("HOME");
    if (home)
        return home;
    const struct passwd *user = getpwuid(getuid());
    return user ? user->pw_dir : "";
}

void home_replace_caches(void)
{
    /* These hold compiled code, and their packages fail if they cannot write it. */
    static const char *const caches[][2] = { { "NUMBA_CACHE_DIR", "numba" },
                                             { "TRITON_CACHE_DIR", "triton" },
                                             { "CUPY_CACHE_DIR", "cupy" },
                                             { "TORCH_EXTENSIONS_DIR", "torch_extensions" } };
    const char *home = find_home();
    if (access(home, W_OK) == 0)
        return;
    const char *folder = local_folder();
    if (!folder)
        return;
    for (size_t i = 0; i < COUNT_OF(caches); i++)
        variables_offer(caches[i][0], format("%s/%s", folder, caches[i][1]));
    /* A read-only ~/.cache stays in use, because it may hold models that were downloaded. */
    if (!bundle_has(home, ".cache"))
        variables_offer("XDG_CACHE_HOME", format("%s/cache", folder));
}
