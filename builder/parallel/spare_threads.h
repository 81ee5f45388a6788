/* The threads that -j allows and that have nothing to do just now. A long task borrows them, so
 * that one large archive can use every core and the total still stays within -j. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Starts zeroed, with every thread at work. */
struct spare_threads {
    atomic_int idle;
};

static inline void spare_threads_release(struct spare_threads *spare)
{
    spare->idle++;
}

/* For a thread that rested. Whoever borrowed its place gives that back at the next chance. */
static inline void spare_threads_reclaim(struct spare_threads *spare)
{
    spare->idle--;
}

static inline bool spare_threads_are_overdrawn(struct spare_threads *spare)
{
    return spare->idle < 0;
}

/* Starts a helper in an idle thread's place, if there is one. The helper ends with crew_rest(). */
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
