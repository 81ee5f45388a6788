/* This mounts or unpacks a packed version's image, with the tools that lie beside it. */
#pragma once

#include <stdbool.h>

struct image {
    const char *version;
    double size_bytes, crc, file_count, unpacked_bytes;
};

/* Exits if the version is damaged. */
struct image image_describe(const char *version);
_Noreturn void image_fail_on_damage(const char *version);

/* `list_fd` is an empty file. Each of these renews its time for as long as the work goes on. */
bool image_has_its_checksum(const struct image *image, int list_fd);
/* `root` is an empty directory. This returns false where FUSE is not allowed. */
bool image_mount(const struct image *image, const char *root, int list_fd);
/* Makes the files read-only, and lists them in `list_fd`. */
bool image_unpack(const struct image *image, const char *root, int list_fd);

bool image_fits(const struct image *image, const char *folder);
/* Returns true if a copy has each file in the list at its size. Added files do not count. */
bool image_is_whole(const struct image *image, const char *root, const char *list);
void image_unmount(const char *root);
