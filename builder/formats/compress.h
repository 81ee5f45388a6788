/* gzip and zstd, with the same bytes for any number of threads. */
#pragma once

#include "base/sink.h"

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD
};

/* One block on its own, as squashfs wants it: for gzip that is zlib's framing. Appends to `out`. */
void compress_block(enum compression kind, struct bytes in, struct buffer *out);
int compress_stream(enum compression kind, size_t jobs, struct stream in, struct sink *out,
                    struct error *err);
