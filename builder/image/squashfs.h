/* This writes squashfs 4.0, which Linux has mounted since 2.6.29. */
#pragma once

#include "formats/compress.h"
#include "image/tree.h"

/* Starts at the sink's position, which must be a multiple of 4096, and ends at another. */
int squashfs_write(const struct tree *tree, enum compression compression, size_t jobs,
                   struct sink *out, struct error *err);

enum {
    SQUASHFS_SUPERBLOCK_BYTES = 96
};
