/* This writes POSIX tar, with root as every owner and one time for every file. */
#pragma once

#include "formats/compress.h"
#include "formats/tar_header.h"
#include "image/tree.h"

struct tar_job {
    struct nodes nodes;
    enum compression compression;
    size_t jobs;
    struct hash *plain; /* Unless NULL, it hashes the bytes before compression. */
};

int tar_write(const struct tar_job *job, struct sink *out, struct error *err);
/* Adds a header to an archive that only wraps files. A path that ends in a slash is a directory,
 * and a short path takes exactly one block. The owner is -1, which means "leave it": older skopeo
 * and podman insist on setting each file's owner, which fails without root. */
void tar_add_ownerless_header(struct buffer *out, const char *path, uint64_t size_bytes);
