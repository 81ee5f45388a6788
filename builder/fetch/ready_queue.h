/* Hands out files as they become ready, while the rest are still being downloaded. */
#pragma once

#include "fetch/fetch.h"

struct ready_queue;

/* Starts to download those of `items` that are missing. Always finish afterwards. */
struct ready_queue *ready_queue_start(struct fetch *fetch, const struct fetch_items *items);
/* Waits for a file that is ready and was not handed out yet, and gives its index: the largest, if
 * there are several. False once all were given, or some download has failed. Thread-safe. */
bool ready_queue_next(struct ready_queue *queue, size_t *index);
/* The size of all files that are ready and were not handed out yet. Thread-safe. */
uint64_t ready_queue_bytes(struct ready_queue *queue);
/* Waits for the downloads. The error lists every file that cannot be had. */
int ready_queue_finish(struct ready_queue *queue, struct error *err);
