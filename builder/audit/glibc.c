#include "audit/glibc.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>

#include "common/versions.h"

enum {
    NAME_BYTES = 24
};

/* x86-64 began at 2.2.5. After these, each release has two numbers. */
static const char *const early_releases[] = { "2.2.5", "2.2.6", "2.3", "2.3.2", "2.3.3", "2.3.4" };

/* glibc keeps every version that a symbol has had, also once programs can no longer link it. */
static bool is_in_release(void *const *libraries, size_t count, const char *symbol,
                          const char *release)
{
    char version[2 * NAME_BYTES];
    snprintf(version, sizeof(version), "GLIBC_%s", release);
    for (size_t i = 0; i < count; i++) {
        if (libraries[i] && dlvsym(libraries[i], symbol, version))
            return true;
    }
    return false;
}

const char *glibc_first_with(struct arena *arena, const char *symbol)
{
    /* Each of these also searches libc, which it links. */
    static const char *const names[] = { "libm.so.6", "libpthread.so.0", "libdl.so.2", "librt.so.1",
                                         "libutil.so.1" };
    void *libraries[COUNT_OF(names)];
    const char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        libraries[i] = dlopen(names[i], RTLD_LAZY);
    for (size_t i = 0; !found && i < COUNT_OF(early_releases); i++) {
        if (is_in_release(libraries, COUNT_OF(names), symbol, early_releases[i]))
            found = early_releases[i];
    }
    for (int minor = 4; !found && minor <= version_part(gnu_get_libc_version(), 1); minor++) {
        char release[NAME_BYTES];
        snprintf(release, sizeof(release), "2.%d", minor);
        if (is_in_release(libraries, COUNT_OF(names), symbol, release))
            found = arena_copy(arena, release);
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (libraries[i])
            dlclose(libraries[i]);
    }
    return found;
}
