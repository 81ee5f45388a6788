/* A small personal environment over a bundle: a virtual environment that is also a CUDA root, so
 * that the bundle's activate scripts and tfbundle-run work in it unchanged. */
#pragma once

#include "base/list.h"

struct overlay {
    struct arena *arena;
    const char *bundle, *destination; /* absolute */

    bool existed;           /* it was an overlay already, and keeps its packages */
    struct texts protected; /* of strings: the requirements that pip must not break */
};

int overlay_write(struct overlay *overlay, struct error *err);
bool overlay_is_one(const char *folder);
/* The bundle that `folder` lies over, or NULL if it is no overlay. */
const char *overlay_bundle(struct arena *arena, const char *folder);
/* An empty overlay in a new folder, which will find its bundle at another path than today's. */
int overlay_write_for_image(struct overlay *overlay, const char *bundle_in_image,
                            struct error *err);
