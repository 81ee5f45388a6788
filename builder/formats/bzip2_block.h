/* Decodes one block of a bzip2 stream, but for its last step, the runs of equal bytes. */
#pragma once

#include "base/text.h"

enum {
    BZIP2_BLOCK_BYTES = 900000,
    BZIP2_SLACK_BYTES = 16 /* the input must be readable this far past its end */
};

/* One thread's working memory. The caller frees it. */
struct bzip2_scratch *bzip2_scratch_new(void);

/* The block's bits come after its 48-bit mark, and must end exactly at `end_bit`. */
struct bzip2_block {
    const unsigned char *data;
    size_t start_bit, end_bit;
    uint32_t crc;      /* result: of the block's final bytes */
    struct buffer out; /* result */
};

/* False if those bits are no block. */
bool bzip2_block_decode(struct bzip2_scratch *scratch, struct bzip2_block *block);
