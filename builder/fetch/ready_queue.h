/* This hands out files as they become ready, while the rest are still being downloaded. */
#pragma once

#include "fetch/fetch.h"

struct ready_queue;

/* Starts to download those of `items` that are missing. Always call ready_queue_finish(). */
struct ready_queue *ready_queue_start(struct fetch *fetch, const struct fetch_items *items);
/* Waits for a ready file, and gives the index of the largest. Returns false once all were given, or
 * a download has failed. Several threads may call this and the next. */
bool ready_queue_next(struct ready_queue *queue, size_t *index);
/* Adds up the files that are ready and were not handed out yet. */
uint64_t ready_queue_bytes(struct ready_queue *queue);
/* Waits for the downloads. The error lists every file that cannot be had. */
int ready_queue_finish(struct ready_queue *queue, struct error *err);
