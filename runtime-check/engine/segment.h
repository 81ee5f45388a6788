/* A segment is memory that Python copies large feeds into, and that TensorFlow reads in place. A
 * queue or a variable may keep a feed for long, so the segment's first word counts its users, and
 * Python writes again only while its channel is the only one. */
#pragma once

#include "engine/tensorflow.h"

struct segment;

/* The caller is its first user, and closes `*fd`. No name leads to the memory. */
struct segment *segment_create(size_t size, int *fd);
/* `segment` may be NULL. */
void segment_release(struct segment *segment);
/* Returns a tensor that uses the segment until TensorFlow is done with it. */
struct tf_tensor *segment_lend(struct segment *segment, size_t offset, size_t size, int type,
                               const int64_t *dimensions, int rank);
