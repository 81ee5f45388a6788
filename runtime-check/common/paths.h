/* The builder and the programs in a bundle agree here on which paths a bundle can work under. */
#pragma once

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

#define PATH_HAS_COLON "holds a colon, so it cannot go on PATH"
#define PATH_HAS_LOADER_WORD "holds $LIB, $ORIGIN or $PLATFORM, which the dynamic loader replaces"
#define PATH_HAS_SEMICOLON                                                                         \
    "holds a semicolon, where the dynamic loader splits LD_LIBRARY_PATH. So that is left alone, "  \
    "and only the bundle's own programs find its GPU libraries"

static inline bool path_has_loader_word(const char *path)
{
    static const char *const words[] = { "LIB", "ORIGIN", "PLATFORM" };
    for (const char *at = path; (at = strchr(at, '$')); at++) {
        const char *name = at + 1 + (at[1] == '{');
        for (size_t i = 0; i < sizeof(words) / sizeof(words[0]); i++) {
            size_t length = strlen(words[i]);
            if (strncmp(name, words[i], length) == 0 &&
                (at[1] == '{' ? name[length] == '}'
                              : fnmatch("[A-Za-z0-9_]*", name + length, 0) != 0))
                return true;
        }
    }
    return false;
}
