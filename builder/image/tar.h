/* POSIX tar, with every owner root and every time the same. */
#pragma once

#include "formats/compress.h"
#include "image/tree.h"

enum {
    TAR_BLOCK_BYTES = 512
};

struct tar_job {
    struct nodes nodes;
    enum compression compression;
    size_t jobs;
    struct hash *plain; /* gets the bytes before compression; or NULL */
};

int tar_write(const struct tar_job *job, struct sink *out, struct error *err);
/* For an archive that only wraps files. A path that ends in a slash is a folder, and a short one
 * takes exactly one block. The owner is -1, "leave it as it is": older skopeos and podmans insist
 * on giving each file its owner, which only root could do for any other. */
void tar_add_ownerless_header(struct buffer *out, const char *path, uint64_t size_bytes);
