/* A target is the bundle or overlay that a modulefile, a job script or a kernel will start. */
#pragma once

#include "bundle/bundle.h"

struct target {
    struct arena *arena;
    struct bundle bundle;
    const char *name;
    const char *real;      /* This is its path with every link resolved. */
    const char *following; /* This path keeps a final link such as `current`. */
};

/* `name` is NULL for the bundle's or the overlay's own. */
int target_open(struct arena *arena, const char *path, const char *name, struct target *target,
                struct error *err);
int target_require_package(const struct target *target, const char *package, struct error *err);
int target_require_torchrun(const struct target *target, struct error *err);
