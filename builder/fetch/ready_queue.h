/* Hands out files as they become ready, while the rest are still being downloaded. */
#pragma once

#include "fetch/fetch.h"

struct arrivals;

/* Starts to download those of `items` that are missing. Always finish afterwards. */
struct arrivals *arrivals_start(struct fetch *fetch, const struct list *items);
/* Waits for a file that is ready and was not handed out yet, and gives its index: the largest, if
 * there are several. False once all were given, or some download has failed. Thread-safe. */
bool arrivals_next(struct arrivals *arrivals, size_t *index);
/* The size of all files that are ready and were not handed out yet. Thread-safe. */
uint64_t arrivals_ready_bytes(struct arrivals *arrivals);
/* Waits for the downloads. The error lists every file that cannot be had. */
int arrivals_finish(struct arrivals *arrivals, struct error *err);
