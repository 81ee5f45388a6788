#include "fetch/pace.h"

#include <unistd.h>

#include "base/interrupt.h"

#define TRIAL_SECONDS 0.5
#define WORTHWHILE_GAIN 1.3
/* The others must not seem dead to their servers, or to our own limit on stalls. */
#define HOLD_SECONDS 1.0
#define LEAST_BYTES_PER_SECOND 4e6

enum phase {
    PHASE_ALONE,
    PHASE_TOGETHER,
    PHASE_TURNS,
    PHASE_FREE
};

struct pace {
    size_t large_count;
    pthread_mutex_t mutex; /* guards the rest */
    enum phase phase;
    bool *finished;
    size_t leader;
    double since, bytes, rate_alone;
};

struct pace *pace_new(struct arena *arena, size_t count, size_t large_count)
{
    struct pace *pace = arena_alloc(arena, sizeof(*pace));
    *pace = (struct pace){ large_count, PTHREAD_MUTEX_INITIALIZER,
                           large_count ? PHASE_ALONE : PHASE_FREE, arena_alloc(arena, count + 1),
                           .since = interrupt_clock_seconds() };
    return pace;
}

/* Turns last only while they keep the link as busy as the first transfer did. */
static void end_trial(struct pace *pace, double now)
{
    double rate = pace->bytes / (now - pace->since);
    if (pace->phase == PHASE_ALONE) {
        pace->rate_alone = rate;
        pace->phase = rate < LEAST_BYTES_PER_SECOND ? PHASE_FREE : PHASE_TOGETHER;
    } else if (pace->phase == PHASE_TOGETHER) {
        pace->phase = rate > pace->rate_alone * WORTHWHILE_GAIN ? PHASE_FREE : PHASE_TURNS;
    } else if (rate < pace->rate_alone / 2) {
        pace->phase = PHASE_FREE;
    }
    pace->since = now;
    pace->bytes = 0;
}

static bool may_run(struct pace *pace, size_t number, size_t size_bytes)
{
    double now = interrupt_clock_seconds();
    pthread_mutex_lock(&pace->mutex);
    pace->bytes += (double)size_bytes;
    if (now - pace->since > (pace->phase == PHASE_TURNS ? 4 : 1) * TRIAL_SECONDS)
        end_trial(pace, now);
    bool may = pace->phase == PHASE_FREE || pace->phase == PHASE_TOGETHER ||
               number == pace->leader || pace->leader >= pace->large_count;
    pthread_mutex_unlock(&pace->mutex);
    return may || interrupt_signal();
}

void pace_start(struct pace *pace, size_t number)
{
    while (!may_run(pace, number, 0))
        usleep(5000);
}

void pace_receive(struct pace *pace, size_t number, size_t size_bytes)
{
    double end = interrupt_clock_seconds() + HOLD_SECONDS;
    for (; !may_run(pace, number, size_bytes) && interrupt_clock_seconds() < end; size_bytes = 0)
        usleep(5000);
}

void pace_finish(struct pace *pace, size_t number)
{
    pthread_mutex_lock(&pace->mutex);
    pace->finished[number] = true;
    while (pace->finished[pace->leader])
        pace->leader++;
    pthread_mutex_unlock(&pace->mutex);
}
