/* Decodes bzip2, with idle threads working on the blocks ahead. */
#pragma once

#include "base/stream.h"
#include "parallel/spare_threads.h"

struct bzip2;

/* `crew` may be NULL. The input is read by whichever thread is free, one at a time. */
struct bzip2 *bzip2_open(struct stream input, struct spare_threads *spare);
void bzip2_close(struct bzip2 **decoder);
#define auto_bzip2 __attribute__((cleanup(bzip2_close)))

struct stream bzip2_stream(struct bzip2 *decoder);
