/* POSIX tar, with every owner root and every time the same. */
#pragma once

#include "formats/compress.h"
#include "image/tree.h"

enum {
    TAR_BLOCK_BYTES = 512
};

struct tar_job {
    struct list nodes;
    enum compression compression;
    size_t jobs;
    struct hash *plain; /* gets the bytes before compression; or NULL */
};

int tar_write(const struct tar_job *job, struct sink *out, struct error *err);
/* Exactly one block if the path is short. */
void tar_add_file_header(struct buffer *out, const char *path, uint64_t size_bytes);
