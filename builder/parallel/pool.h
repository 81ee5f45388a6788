#pragma once

#include "parallel/spare_threads.h"

/* Starts the items in order and stops starting them once one has failed. Reports the earliest
 * failure in that order, so the message does not depend on the number of threads. */
int pool_run(size_t jobs, const struct list *items,
             int (*task)(void *context, void *item, struct error *err), void *context,
             struct error *err);

/* Does the same on this thread, and on any threads that are or become spare. */
int pool_run_with(struct spare_threads *spare, const struct list *items,
                  int (*task)(void *context, void *item, struct error *err), void *context,
                  struct error *err);
