/* A file being written from start to end, which knows its length and can hash what passes. */
#pragma once

#include "base/hash.h"
#include "base/stream.h"

struct sink {
    int fd;
    uint64_t position;
    struct hash *hash; /* or NULL */
};

int sink_write(struct sink *sink, const void *data, size_t size, struct error *err);
int sink_copy(struct sink *sink, struct stream stream, struct error *err);
/* Writes zeros up to the next multiple of `unit_bytes`. */
int sink_pad(struct sink *sink, size_t unit_bytes, struct error *err);
/* Overwrites a header whose content was not known when its place was passed. Not hashed. */
int sink_patch(struct sink *sink, uint64_t position, const struct buffer *data, struct error *err);
