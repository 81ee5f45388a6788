/* Cuts a bzip2 stream at the 48-bit marks that start its blocks and end it. Marks lie at any bit,
 * and the same bits may also occur by chance inside a block. */
#pragma once

#include "base/stream.h"

struct bzip2_piece {
    struct buffer bytes; /* with BZIP2_SLACK_BYTES after them */
    size_t start_bit;    /* just after its mark */
    size_t end_bit;      /* where the next mark starts, or the input ends */
    bool is_block;       /* else its mark ends a stream */
};

/* Starts zeroed, but for `input`. */
struct bzip2_splitter {
    struct stream input;
    struct buffer window;
    size_t mark_bit, scanned_bytes;
    bool started, ended;
};

/* 1 if there was another piece, 0 at the end, or -1. */
int bzip2_split(struct bzip2_splitter *splitter, struct bzip2_piece *piece, struct error *err);
/* Undoes a cut: `piece` then reaches to the end of `next`. */
void bzip2_rejoin(struct bzip2_piece *piece, const struct bzip2_piece *next);
