/* A stream is read once and in order, from a file, from memory or from inside an archive. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

struct stream {
    /* Returns the number of bytes read, 0 at the end, or -1. */
    ssize_t (*read)(void *context, void *data, size_t size, struct error *err);
    void *context;
};

struct bytes {
    const char *data;
    size_t size;
};

struct bytes bytes_of_text(const char *text);

/* Both borrow their argument, and the second consumes it. */
struct stream stream_of_fd(int *fd);
struct stream stream_of_bytes(struct bytes *bytes);

/* Reads until `size` bytes have come or the stream ends. */
ssize_t stream_fill(struct stream stream, void *data, size_t size, struct error *err);
/* Appends the rest of the stream; more than `limit_bytes` is an error. */
int stream_collect(struct stream stream, size_t limit_bytes, struct buffer *out, struct error *err);

enum {
    STREAM_CHUNK_BYTES = 256 * 1024
};
