/* The output is the same for any number of threads. */
#pragma once

#include "base/sink.h"

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD
};

/* Appends one block to `out`, as squashfs wants it. For gzip, that means zlib's framing. */
void compress_block(enum compression kind, struct bytes in, struct buffer *out);
int compress_stream(enum compression kind, size_t jobs, struct stream in, struct sink *out,
                    struct error *err);
/* Undoes compress_block(), for at most `limit_bytes`. Returns false if that fails. */
bool compress_undo_block(enum compression kind, struct bytes in, size_t limit_bytes,
                         struct buffer *out);
