/* This writes the files' bytes. squashfs.c writes the tables that find them. */
#pragma once

#include "formats/compress.h"
#include "image/tree.h"

enum {
    SQUASHFS_BLOCK_BITS = 17,
    SQUASHFS_BLOCK_BYTES = 1 << SQUASHFS_BLOCK_BITS
};

/* A file smaller than a block shares one, a fragment, with its neighbours. */
struct squashfs_place {
    uint64_t start;
    uint32_t fragment, fragment_offset; /* UINT32_MAX means no fragment. */
    uint32_t *block_sizes;
    size_t block_count;
};

struct squashfs_data {
    const struct tree *tree;
    enum compression compression;
    struct sink *out;
    uint64_t origin; /* The superblock is at this position in the sink. */

    struct map places;       /* It maps a file's path to its struct squashfs_place. */
    struct buffer fragments; /* This becomes the fragment table. */
    uint32_t fragment_count;
};

int squashfs_write_data(struct squashfs_data *data, size_t jobs, struct error *err);
