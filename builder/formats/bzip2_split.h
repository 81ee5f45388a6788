/* This cuts a bzip2 stream at the 48-bit marks that start its blocks and end it. A mark can start
 * at any bit, and the same bits may also occur by chance inside a block. */
#pragma once

#include "base/base.h"

struct bzip2_piece {
    struct buffer bytes; /* BZIP2_SLACK_BYTES follow them. */
    size_t start_bit;    /* It lies just after the piece's mark. */
    size_t end_bit;      /* The next mark starts here, or the input ends. */
    bool is_block;       /* Otherwise its mark ends a stream. */
};

/* Set `input`, and leave the rest zero. */
struct bzip2_splitter {
    struct stream input;
    struct buffer window;
    size_t mark_bit, scanned_bytes;
    bool started, ended;
};

/* Returns 1 if there was another piece, 0 at the end, or -1. */
int bzip2_split(struct bzip2_splitter *splitter, struct bzip2_piece *piece, struct error *err);
/* Undoes a cut: `piece` then reaches to the end of `next`. */
void bzip2_rejoin(struct bzip2_piece *piece, const struct bzip2_piece *next);
