#include "parallel/ordered_blocks.h"

#include <pthread.h>

#include "parallel/pool.h"

enum {
    JOBS_LIMIT = 32,
    SLOTS_PER_JOB = 3
};

struct ring {
    struct block_steps steps;
    size_t slot_count;
    struct block blocks[JOBS_LIMIT * SLOTS_PER_JOB];
    pthread_mutex_t mutex; /* It guards the fields below. */
    pthread_cond_t changed;
    bool ready[JOBS_LIMIT * SLOTS_PER_JOB];
    size_t filled, drained;
    bool filling, draining, ended, failed;
};

/* These two are called with the mutex held, and release it while they work. */
static int drain_one(struct ring *ring, struct error *err)
{
    size_t slot = ring->drained % ring->slot_count;
    ring->draining = true;
    pthread_mutex_unlock(&ring->mutex);
    int result = ring->steps.drain(ring->steps.context, &ring->blocks[slot], err);
    pthread_mutex_lock(&ring->mutex);
    ring->draining = ring->ready[slot] = false;
    ring->drained++;
    return result;
}

static int fill_and_work(struct ring *ring, struct error *err)
{
    size_t slot = ring->filled % ring->slot_count;
    struct block *block = &ring->blocks[slot];
    ring->filling = true;
    pthread_mutex_unlock(&ring->mutex);
    block->in.size = block->out.size = 0;
    int result = interrupt_check(err) < 0 ? -1 : ring->steps.fill(ring->steps.context, block, err);
    pthread_mutex_lock(&ring->mutex);
    ring->filling = false;
    ring->ended = result <= 0;
    if (ring->ended)
        return result;
    ring->filled++;
    pthread_cond_broadcast(&ring->changed);
    pthread_mutex_unlock(&ring->mutex);
    ring->steps.work(ring->steps.context, block);
    pthread_mutex_lock(&ring->mutex);
    ring->ready[slot] = true;
    return 0;
}

static int serve(void *context, void *item, struct error *err)
{
    (void)item;
    struct ring *ring = context;
    int result = 0;
    pthread_mutex_lock(&ring->mutex);
    while (!ring->failed && !(ring->ended && ring->drained == ring->filled)) {
        if (!ring->draining && ring->ready[ring->drained % ring->slot_count]) {
            result = drain_one(ring, err);
        } else if (!ring->ended && !ring->filling &&
                   ring->filled - ring->drained < ring->slot_count) {
            result = fill_and_work(ring, err);
        } else {
            pthread_cond_wait(&ring->changed, &ring->mutex);
            continue;
        }
        ring->failed |= result < 0;
        pthread_cond_broadcast(&ring->changed);
    }
    pthread_mutex_unlock(&ring->mutex);
    return result;
}

int ordered_blocks_run(size_t jobs, struct block_steps steps, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    jobs = jobs < JOBS_LIMIT ? jobs : JOBS_LIMIT;
    struct ring ring = { steps, jobs * SLOTS_PER_JOB, .mutex = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER };
    struct list workers = { 0 };
    while (workers.count < jobs)
        list_add(arena, &workers, &ring);
    int result = pool_run(jobs, &workers, serve, &ring, err);
    for (size_t i = 0; i < ring.slot_count; i++) {
        buffer_free(&ring.blocks[i].in);
        buffer_free(&ring.blocks[i].out);
    }
    return result;
}
