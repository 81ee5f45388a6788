#include "base/pool.h"

#include <pthread.h>
#include <sched.h>

#include "base/interrupt.h"

enum {
    POLITE_JOBS = 8
};

struct pool {
    const struct list *items;
    int (*task)(void *context, void *item, struct error *err);
    void *context;
    pthread_mutex_t mutex; /* guards the rest */
    size_t next, failed_index;
    struct error *err;
};

static void *work(void *context)
{
    struct pool *pool = context;
    pthread_mutex_lock(&pool->mutex);
    while (pool->next < pool->failed_index) {
        size_t index = pool->next++;
        pthread_mutex_unlock(&pool->mutex);
        auto_error struct error err = { 0 };
        bool failed = interrupt_check(&err) < 0 ||
                      pool->task(pool->context, pool->items->items[index], &err) < 0;
        pthread_mutex_lock(&pool->mutex);
        if (failed && index < pool->failed_index) {
            pool->failed_index = index;
            error_set(pool->err, "%s", err.message);
        }
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

int pool_run(size_t jobs, const struct list *items,
             int (*task)(void *context, void *item, struct error *err), void *context,
             struct error *err)
{
    struct pool pool = { items, task, context, PTHREAD_MUTEX_INITIALIZER, 0, items->count, err };
    auto_free pthread_t *threads = memory_check(calloc(jobs + 1, sizeof(pthread_t)));
    size_t started = 0;
    /* Login nodes limit processes. Fewer threads do the same work, and this one always helps. */
    while (started + 1 < jobs && started + 1 < items->count &&
           pthread_create(&threads[started], NULL, work, &pool) == 0)
        started++;
    work(&pool);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return pool.failed_index < items->count ? -1 : 0;
}

size_t pool_default_jobs(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof(cores), &cores) < 0)
        return POLITE_JOBS;
    size_t count = (size_t)CPU_COUNT(&cores);
    return count < POLITE_JOBS ? count : POLITE_JOBS;
}
