/* Lets an idle thread read a stream while its owner works on what came before. One deflate or zstd
 * stream cannot be split, but decoding it and writing it can take a core each. */
#pragma once

#include "parallel/spare_threads.h"

struct read_ahead;

/* Nobody else may touch `source` until this is closed, and it may have been read further by then.
 */
struct read_ahead *read_ahead_open(struct stream source, struct spare_threads *spare);
struct stream read_ahead_stream(struct read_ahead *ahead);
void read_ahead_close(struct read_ahead **ahead);
#define auto_read_ahead __attribute__((cleanup(read_ahead_close)))
