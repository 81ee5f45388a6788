/* This mounts or unpacks a packed version's image, with the tools that lie beside it. */
#pragma once

#include <stdbool.h>

struct image {
    const char *version;
    double size_bytes, crc, file_count, unpacked_bytes;
};

/* Exits if the version is damaged. */
struct image image_describe(const char *version);
/* Both take an empty folder. The first returns false where FUSE is not allowed. */
bool image_mount(const struct image *image, const char *root);
/* Returns NULL, or what went wrong. */
const char *image_unpack(const struct image *image, const char *root);
/* Returns true if a copy has as many files and bytes as the bundle. */
bool image_is_whole(const struct image *image, const char *root);
void image_unmount(const char *root);

/* Leaves the job's session, and lets go of its streams and every other descriptor. */
void image_detach(void);
