#include "fetch/ready_queue.h"

#include <pthread.h>

#include "base/file.h"

struct arrivals {
    struct fetch *fetch;
    const struct list *items;
    pthread_t thread;
    bool has_thread;
    int result;
    struct error err;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    int64_t *ready_sizes; /* -1 for a file that has not come, or was handed out */
    size_t handed_out;
    bool ended, failed;
};

static void note_arrival(void *context, const struct fetch_item *item)
{
    struct arrivals *arrivals = context;
    int64_t size = item->present && item->path ? file_size(item->path) : -1;
    pthread_mutex_lock(&arrivals->mutex);
    for (size_t i = 0; item->present && i < arrivals->items->count; i++) {
        if (arrivals->items->items[i] == item)
            arrivals->ready_sizes[i] = size < 0 ? 0 : size;
    }
    arrivals->failed |= !item->present;
    pthread_cond_broadcast(&arrivals->changed);
    pthread_mutex_unlock(&arrivals->mutex);
}

static void *download(void *context)
{
    struct arrivals *arrivals = context;
    arrivals->result = fetch_download(arrivals->fetch, arrivals->items, &arrivals->err);
    pthread_mutex_lock(&arrivals->mutex);
    arrivals->ended = true;
    arrivals->failed |= arrivals->result < 0;
    pthread_cond_broadcast(&arrivals->changed);
    pthread_mutex_unlock(&arrivals->mutex);
    return NULL;
}

struct arrivals *arrivals_start(struct fetch *fetch, const struct list *items)
{
    struct arrivals *arrivals = arena_alloc(fetch->arena, sizeof(*arrivals));
    *arrivals = (struct arrivals){ fetch, items, .mutex = PTHREAD_MUTEX_INITIALIZER,
                                   .changed = PTHREAD_COND_INITIALIZER,
                                   .ready_sizes =
                                       arena_alloc(fetch->arena, items->count * sizeof(int64_t)) };
    for (size_t i = 0; i < items->count; i++) {
        arrivals->ready_sizes[i] = -1;
        if (((struct fetch_item *)items->items[i])->present)
            note_arrival(arrivals, items->items[i]);
    }
    fetch->on_download = note_arrival;
    fetch->listener = arrivals;
    arrivals->has_thread = pthread_create(&arrivals->thread, NULL, download, arrivals) == 0;
    if (!arrivals->has_thread)
        download(arrivals);
    return arrivals;
}

uint64_t arrivals_ready_bytes(struct arrivals *arrivals)
{
    uint64_t total = 0;
    pthread_mutex_lock(&arrivals->mutex);
    for (size_t i = 0; i < arrivals->items->count; i++)
        total += arrivals->ready_sizes[i] > 0 ? (uint64_t)arrivals->ready_sizes[i] : 0;
    pthread_mutex_unlock(&arrivals->mutex);
    return total;
}

bool arrivals_next(struct arrivals *arrivals, size_t *index)
{
    int64_t *sizes = arrivals->ready_sizes;
    bool found = false;
    pthread_mutex_lock(&arrivals->mutex);
    while (!arrivals->failed && arrivals->handed_out < arrivals->items->count) {
        *index = 0;
        for (size_t i = 1; i < arrivals->items->count; i++)
            *index = sizes[i] > sizes[*index] ? i : *index;
        if ((found = sizes[*index] >= 0) || arrivals->ended)
            break;
        pthread_cond_wait(&arrivals->changed, &arrivals->mutex);
    }
    if (found) {
        sizes[*index] = -1;
        arrivals->handed_out++;
    }
    pthread_mutex_unlock(&arrivals->mutex);
    return found;
}

int arrivals_finish(struct arrivals *arrivals, struct error *err)
{
    if (arrivals->has_thread)
        pthread_join(arrivals->thread, NULL);
    arrivals->fetch->on_download = NULL;
    if (arrivals->result < 0)
        error_set(err, "%s", arrivals->err.message);
    error_clear(&arrivals->err);
    return arrivals->result;
}
