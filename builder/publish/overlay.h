/* A small personal environment over a bundle: a virtual environment that is also a CUDA root, so
 * that the bundle's activate scripts and tfbundle-run work in it unchanged. */
#pragma once

#include "base/list.h"

struct overlay {
    struct arena *arena;
    const char *bundle, *destination; /* absolute */

    bool existed;          /* it was an overlay already, and keeps its packages */
    struct list protected; /* of strings: the requirements that pip must not break */
};

int overlay_write(struct overlay *overlay, struct error *err);
bool overlay_is_one(const char *folder);
