/* Blocks are filled in order, worked on by several threads, and drained in order. So the result
 * does not depend on the number of threads, and memory does not depend on the number of blocks. */
#pragma once

#include "base/base.h"

/* Blocks are used again, with the memory of their buffers. */
struct block {
    struct buffer in, out;
    void *subject; /* The three steps may use this to pass something on. */
};

struct block_steps {
    /* Gets empty buffers. Returns 1 if it filled the block, 0 at the end, or -1. */
    int (*fill)(void *context, struct block *block, struct error *err);
    /* This is the only step that runs on several threads at once. */
    void (*work)(void *context, struct block *block);
    int (*drain)(void *context, struct block *block, struct error *err);
    void *context;
};

int ordered_blocks_run(size_t jobs, struct block_steps steps, struct error *err);
