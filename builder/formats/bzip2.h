/* This decodes bzip2, and lets spare threads work on the blocks ahead. */
#pragma once

#include "parallel/spare_threads.h"

struct bzip2;

/* `spare` may be NULL. Whichever thread is free reads the input, one at a time. */
struct bzip2 *bzip2_open(struct stream input, struct spare_threads *spare);
void bzip2_close(struct bzip2 **decoder);
#define auto_bzip2 __attribute__((cleanup(bzip2_close)))

struct stream bzip2_stream(struct bzip2 *decoder);
