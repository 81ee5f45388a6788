/* Runs one task for each item of a list, on several threads. */
#pragma once

#include "base/list.h"

/* Starts the items in order and stops starting them once one has failed. Reports the earliest
 * failure in that order, so the message does not depend on the number of threads. */
int pool_run(size_t jobs, const struct list *items,
             int (*task)(void *context, void *item, struct error *err), void *context,
             struct error *err);

/* The cores this process may use, but few enough to be polite on a login node. */
size_t pool_default_jobs(void);
