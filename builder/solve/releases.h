/* These ask the indexes which releases exist. Nothing is solved, downloaded or run. */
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
/* Returns the oldest glibc that uv can solve for, and that runs wheels for glibc 2.`minor`. */
const char *releases_target_glibc(struct arena *arena, int minor);
/* Counts the `lines` that have a wheel for the target. Returns -1 if one has no usable file. */
int releases_count_wheels(const struct solve *solve, struct release_query query,
                          const struct texts *lines);
