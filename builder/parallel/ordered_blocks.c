#include "parallel/ordered_blocks.h"

#include <pthread.h>

#include "base/interrupt.h"
#include "parallel/pool.h"

enum {
    JOBS_LIMIT = 32,
    SLOTS_PER_JOB = 3
};

struct belt {
    struct conveyor steps;
    size_t slot_count;
    struct block blocks[JOBS_LIMIT * SLOTS_PER_JOB];
    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    bool ready[JOBS_LIMIT * SLOTS_PER_JOB];
    size_t filled, drained;
    bool filling, draining, ended, failed;
};

/* These two are called with the mutex held, and release it while they work. */
static int drain_one(struct belt *belt, struct error *err)
{
    size_t slot = belt->drained % belt->slot_count;
    belt->draining = true;
    pthread_mutex_unlock(&belt->mutex);
    int result = belt->steps.drain(belt->steps.context, &belt->blocks[slot], err);
    pthread_mutex_lock(&belt->mutex);
    belt->draining = belt->ready[slot] = false;
    belt->drained++;
    return result;
}

static int fill_and_work(struct belt *belt, struct error *err)
{
    size_t slot = belt->filled % belt->slot_count;
    struct block *block = &belt->blocks[slot];
    belt->filling = true;
    pthread_mutex_unlock(&belt->mutex);
    block->in.size = block->out.size = 0;
    int result = interrupt_check(err) < 0 ? -1 : belt->steps.fill(belt->steps.context, block, err);
    pthread_mutex_lock(&belt->mutex);
    belt->filling = false;
    belt->ended = result <= 0;
    if (belt->ended)
        return result;
    belt->filled++;
    pthread_cond_broadcast(&belt->changed);
    pthread_mutex_unlock(&belt->mutex);
    belt->steps.work(belt->steps.context, block);
    pthread_mutex_lock(&belt->mutex);
    belt->ready[slot] = true;
    return 0;
}

static int serve(void *context, void *item, struct error *err)
{
    (void)item;
    struct belt *belt = context;
    int result = 0;
    pthread_mutex_lock(&belt->mutex);
    while (!belt->failed && !(belt->ended && belt->drained == belt->filled)) {
        if (!belt->draining && belt->ready[belt->drained % belt->slot_count]) {
            result = drain_one(belt, err);
        } else if (!belt->ended && !belt->filling &&
                   belt->filled - belt->drained < belt->slot_count) {
            result = fill_and_work(belt, err);
        } else {
            pthread_cond_wait(&belt->changed, &belt->mutex);
            continue;
        }
        belt->failed |= result < 0;
        pthread_cond_broadcast(&belt->changed);
    }
    pthread_mutex_unlock(&belt->mutex);
    return result;
}

int conveyor_run(size_t jobs, struct conveyor steps, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    jobs = jobs < JOBS_LIMIT ? jobs : JOBS_LIMIT;
    struct belt belt = { steps, jobs * SLOTS_PER_JOB, .mutex = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER };
    struct list hands = { 0 };
    while (hands.count < jobs)
        list_add(arena, &hands, &belt);
    int result = pool_run(jobs, &hands, serve, &belt, err);
    for (size_t i = 0; i < belt.slot_count; i++) {
        buffer_free(&belt.blocks[i].in);
        buffer_free(&belt.blocks[i].out);
    }
    return result;
}
