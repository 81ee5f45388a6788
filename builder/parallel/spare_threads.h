/* A thread is spare if -j allows it and it has nothing to do just now. A long task borrows spare
 * threads, so that one large archive can use every core and the total stays within -j. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/base.h"

/* The count starts at zero, with every thread at work. */
struct spare_threads {
    atomic_int idle;
};

static inline void spare_threads_release(struct spare_threads *spare)
{
    spare->idle++;
}

/* Takes a released place back. A helper that borrowed it ends at its next chance. */
static inline void spare_threads_reclaim(struct spare_threads *spare)
{
    spare->idle--;
}

static inline bool spare_threads_are_overdrawn(struct spare_threads *spare)
{
    return spare->idle < 0;
}

/* Starts a helper if a thread is spare. The helper must end with spare_threads_release(). */
static inline bool spare_threads_borrow(struct spare_threads *spare, pthread_t *thread,
                                        void *(*help)(void *), void *context)
{
    int idle = spare ? spare->idle : 0;
    if (idle <= 0 || !atomic_compare_exchange_strong(&spare->idle, &idle, idle - 1))
        return false;
    if (pthread_create(thread, NULL, help, context) == 0)
        return true;
    spare_threads_release(spare);
    return false;
}
