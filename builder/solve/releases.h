/* These ask the indexes about single releases. Nothing is solved or run. */
#pragma once

#include "packaging/pylock.h"
#include "solve/solve.h"

struct release_query {
    const char *python, *glibc;
    const char *day; /* Unless NULL, later uploads are hidden. */
    bool oldest, needs_wheel;
};

/* Returns the newest release that `line` allows and the target can use, or NULL. */
const struct pylock_package *releases_find(const struct solve *solve, struct release_query query,
                                           const char *line);
/* Does that for each line that has such a release. */
struct pylock_packages releases_list(const struct solve *solve, struct release_query query,
                                     const struct texts *lines);
/* Returns a hint at the later glibc for which this release has a wheel, or "". */
const char *releases_offer_glibc(const struct solve *solve, const char *name, const char *version);
/* Puts that release's wheel alone into `folder`. Returns false if it cannot. */
bool releases_install(const struct solve *solve, struct release_query query, const char *line,
                      const char *folder);
/* Counts the `lines` that have a wheel for the target. Returns -1 if one has no usable file. */
int releases_count_wheels(const struct solve *solve, struct release_query query,
                          const struct texts *lines);
