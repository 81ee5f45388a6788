/* This decodes one bzip2 block. bzip2.c does the last step, which expands runs of equal bytes. */
#pragma once

#include "base/base.h"

enum {
    BZIP2_BLOCK_BYTES = 900000,
    BZIP2_SLACK_BYTES = 16 /* The input must be readable this far past its end. */
};

/* Each thread needs its own scratch memory, which the caller frees. */
struct bzip2_scratch *bzip2_scratch_new(void);

/* The block's bits come after its 48-bit mark, and must end exactly at `end_bit`. */
struct bzip2_block {
    const unsigned char *data;
    size_t start_bit, end_bit;
    uint32_t crc;      /* Decoding sets this to the block's stored checksum, */
    struct buffer out; /* and this to its bytes. */
};

/* Returns false if those bits are not a block. */
bool bzip2_block_decode(struct bzip2_scratch *scratch, struct bzip2_block *block);
