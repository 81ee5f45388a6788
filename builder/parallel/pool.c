#include "parallel/pool.h"

enum {
    HELPER_LIMIT = 64
};

struct pool {
    const struct list *items;
    int (*task)(void *context, void *item, struct error *err);
    void *context;
    struct spare_threads *spare;
    pthread_mutex_t mutex; /* It guards the fields below. */
    size_t next, failed_index;
    struct error *err;
};

/* Returns false once no item is left to start. */
static bool run_one(struct pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    size_t index = pool->next;
    bool found = index < pool->failed_index;
    pool->next += found;
    pthread_mutex_unlock(&pool->mutex);
    auto_error struct error err = { 0 };
    if (!found || (interrupt_check(&err) == 0 &&
                   pool->task(pool->context, pool->items->items[index], &err) >= 0))
        return found;
    pthread_mutex_lock(&pool->mutex);
    if (index < pool->failed_index) {
        pool->failed_index = index;
        error_copy(pool->err, &err);
    }
    pthread_mutex_unlock(&pool->mutex);
    return false;
}

static void *work(void *context)
{
    while (run_one(context))
        continue;
    return NULL;
}

int pool_run(size_t jobs, const struct list *items,
             int (*task)(void *context, void *item, struct error *err), void *context,
             struct error *err)
{
    struct pool pool = {
        items, task, context, NULL, PTHREAD_MUTEX_INITIALIZER, 0, items->count, err
    };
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

static void *help(void *context)
{
    struct pool *pool = context;
    while (!spare_threads_are_overdrawn(pool->spare) && run_one(pool))
        continue;
    spare_threads_release(pool->spare);
    return NULL;
}

int pool_run_with(struct spare_threads *spare, const struct list *items,
                  int (*task)(void *context, void *item, struct error *err), void *context,
                  struct error *err)
{
    struct pool pool = { items, task,         context, spare, PTHREAD_MUTEX_INITIALIZER,
                         0,     items->count, err };
    pthread_t threads[HELPER_LIMIT];
    size_t started = 0;
    do {
        while (started < HELPER_LIMIT && started + 1 < items->count &&
               spare_threads_borrow(spare, &threads[started], help, &pool))
            started++;
    } while (run_one(&pool));
    spare_threads_release(spare);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    spare_threads_reclaim(spare);
    return pool.failed_index < items->count ? -1 : 0;
}
