/* The threads that -j allows and that have nothing to do just now. A long task borrows them, so
 * that one large archive can use every core and the total still stays within -j. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Starts zeroed, with every thread at work. */
struct crew {
    atomic_int idle;
};

static inline void crew_rest(struct crew *crew)
{
    crew->idle++;
}

/* For a thread that rested. Whoever borrowed its place gives that back at the next chance. */
static inline void crew_resume(struct crew *crew)
{
    crew->idle--;
}

static inline bool crew_is_overdrawn(struct crew *crew)
{
    return crew->idle < 0;
}

/* Starts a helper in an idle thread's place, if there is one. The helper ends with crew_rest(). */
static inline bool crew_hire(struct crew *crew, pthread_t *thread, void *(*help)(void *),
                             void *context)
{
    int idle = crew ? crew->idle : 0;
    if (idle <= 0 || !atomic_compare_exchange_strong(&crew->idle, &idle, idle - 1))
        return false;
    if (pthread_create(thread, NULL, help, context) == 0)
        return true;
    crew_rest(crew);
    return false;
}
