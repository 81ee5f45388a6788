/* An overlay is a personal virtual environment over a bundle. It is also a CUDA root, so that the
 * bundle's activate scripts and tfbundle-run work in it unchanged. */
#pragma once

#include "base/base.h"

struct overlay {
    struct arena *arena;
    const char *bundle, *destination; /* Both are absolute. */

    const char *files; /* The bundle's files are read here, which differs for a packed version. */
    bool existed;      /* It was an overlay already, and keeps its packages. */
    struct texts protected; /* pip must not break these requirements. */
};

int overlay_write(struct overlay *overlay, struct error *err);
bool overlay_is_one(const char *folder);
/* Returns the bundle under the overlay `folder`, or NULL if it is not an overlay. */
const char *overlay_bundle(struct arena *arena, const char *folder);
/* Fails, with the remedy, if `folder` is an overlay whose bundle is gone. */
int overlay_check(const char *folder, struct error *err);
/* Writes an empty overlay that will find its bundle at another path, inside an image. */
int overlay_write_for_image(struct overlay *overlay, const char *bundle_in_image,
                            struct error *err);
