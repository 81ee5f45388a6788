/* A sink writes a file from start to end, counts its bytes, and can hash them on the way. */
#pragma once

#include "base/hash.h"

struct sink {
    int fd;
    uint64_t position;
    struct hash *hash; /* It may be NULL. */
};

int sink_write(struct sink *sink, const void *data, size_t size, struct error *err);
int sink_copy(struct sink *sink, struct stream stream, struct error *err);
/* Writes zeros up to the next multiple of `unit_bytes`. */
int sink_pad(struct sink *sink, size_t unit_bytes, struct error *err);
/* Overwrites a header whose content was not known at first. The hash does not see the change. */
int sink_patch(struct sink *sink, uint64_t position, const struct buffer *data, struct error *err);
