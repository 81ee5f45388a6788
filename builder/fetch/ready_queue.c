#include "fetch/ready_queue.h"

#include <pthread.h>

struct ready_queue {
    struct fetch *fetch;
    const struct fetch_items *items;
    pthread_t thread;
    bool has_thread;
    int result;
    struct error err;

    pthread_mutex_t mutex; /* It guards the fields below. */
    pthread_cond_t changed;
    int64_t *ready_sizes; /* -1 marks a file that has not come, or was handed out. */
    size_t handed_out;
    bool ended, failed;
};

static void note_ready(void *context, const struct fetch_item *item)
{
    struct ready_queue *queue = context;
    int64_t size = item->present && item->path ? file_size(item->path) : -1;
    pthread_mutex_lock(&queue->mutex);
    for (size_t i = 0; item->present && i < queue->items->count; i++) {
        if (queue->items->items[i] == item)
            queue->ready_sizes[i] = size < 0 ? 0 : size;
    }
    queue->failed |= !item->present;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->mutex);
}

static void *download(void *context)
{
    struct ready_queue *queue = context;
    queue->result = fetch_download(queue->fetch, queue->items, &queue->err);
    pthread_mutex_lock(&queue->mutex);
    queue->ended = true;
    queue->failed |= queue->result < 0;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->mutex);
    return NULL;
}

struct ready_queue *ready_queue_start(struct fetch *fetch, const struct fetch_items *items)
{
    struct ready_queue *queue =
        ARENA_NEW(fetch->arena, struct ready_queue, fetch, items,
                  .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER,
                  .ready_sizes = arena_alloc(fetch->arena, items->count * sizeof(int64_t)));
    for (size_t i = 0; i < items->count; i++) {
        queue->ready_sizes[i] = -1;
        if (items->items[i]->present)
            note_ready(queue, items->items[i]);
    }
    fetch->on_download = note_ready;
    fetch->listener = queue;
    queue->has_thread = pthread_create(&queue->thread, NULL, download, queue) == 0;
    if (!queue->has_thread)
        download(queue);
    return queue;
}

uint64_t ready_queue_bytes(struct ready_queue *queue)
{
    uint64_t total = 0;
    pthread_mutex_lock(&queue->mutex);
    for (size_t i = 0; i < queue->items->count; i++)
        total += queue->ready_sizes[i] > 0 ? (uint64_t)queue->ready_sizes[i] : 0;
    pthread_mutex_unlock(&queue->mutex);
    return total;
}

bool ready_queue_next(struct ready_queue *queue, size_t *index)
{
    int64_t *sizes = queue->ready_sizes;
    bool found = false;
    pthread_mutex_lock(&queue->mutex);
    while (!queue->failed && queue->handed_out < queue->items->count) {
        *index = 0;
        for (size_t i = 1; i < queue->items->count; i++)
            *index = sizes[i] > sizes[*index] ? i : *index;
        found = sizes[*index] >= 0;
        if (found || queue->ended)
            break;
        pthread_cond_wait(&queue->changed, &queue->mutex);
    }
    if (found) {
        sizes[*index] = -1;
        queue->handed_out++;
    }
    pthread_mutex_unlock(&queue->mutex);
    return found;
}

int ready_queue_finish(struct ready_queue *queue, struct error *err)
{
    if (queue->has_thread)
        pthread_join(queue->thread, NULL);
    queue->fetch->on_download = NULL;
    int result = queue->result < 0 ? error_copy(err, &queue->err) : 0;
    error_clear(&queue->err);
    return result;
}
