#include "fetch/turns.h"

#include <pthread.h>

#define TRIAL_SECONDS 0.5
#define PATIENCE_SECONDS 2.0
#define WORTHWHILE_GAIN 1.3
#define LEAST_BYTES_PER_SECOND 4e6

/* Each trial begins with its first byte, so that the time to connect is not taken for a rate. */
enum phase {
    PHASE_AWAIT_FIRST,
    PHASE_ALONE,
    PHASE_AWAIT_OTHERS,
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

struct pace *pace_new(struct arena *arena, size_t count, size_t large_count, double now)
{
    struct pace *pace = arena_alloc(arena, sizeof(*pace));
    *pace = (struct pace){ large_count, PTHREAD_MUTEX_INITIALIZER,
                           large_count > 1 ? PHASE_AWAIT_FIRST : PHASE_FREE,
                           arena_alloc(arena, count + 1), .since = now };
    return pace;
}

static void enter(struct pace *pace, enum phase phase, double now)
{
    pace->phase = phase;
    pace->since = now;
    pace->bytes = 0;
}

static void judge(struct pace *pace, double now)
{
    bool is_trial = pace->phase == PHASE_ALONE || pace->phase == PHASE_TOGETHER;
    if (now - pace->since < (is_trial ? TRIAL_SECONDS : PATIENCE_SECONDS))
        return;
    double rate = pace->bytes / (now - pace->since);
    if (pace->phase == PHASE_AWAIT_FIRST) {
        enter(pace, PHASE_FREE, now);
    } else if (pace->phase == PHASE_ALONE) {
        pace->rate_alone = rate;
        enter(pace, rate < LEAST_BYTES_PER_SECOND ? PHASE_FREE : PHASE_AWAIT_OTHERS, now);
    } else if (pace->phase == PHASE_TOGETHER) {
        enter(pace, rate > pace->rate_alone * WORTHWHILE_GAIN ? PHASE_FREE : PHASE_TURNS, now);
    } else if (pace->phase == PHASE_TURNS) {
        /* The next file may come from a slower server, or not at all. */
        enter(pace, rate < pace->rate_alone / 2 ? PHASE_FREE : PHASE_TURNS, now);
    }
}

static bool has_turn(const struct pace *pace, size_t number)
{
    return pace->phase == PHASE_FREE || pace->phase == PHASE_AWAIT_OTHERS ||
           pace->phase == PHASE_TOGETHER || number == pace->leader ||
           pace->leader >= pace->large_count;
}

bool pace_may_start(struct pace *pace, size_t number, double now)
{
    pthread_mutex_lock(&pace->mutex);
    judge(pace, now);
    bool may = has_turn(pace, number);
    pthread_mutex_unlock(&pace->mutex);
    return may;
}

bool pace_receive(struct pace *pace, size_t number, size_t size_bytes, double now)
{
    pthread_mutex_lock(&pace->mutex);
    bool is_large = number < pace->large_count;
    if (pace->phase == PHASE_AWAIT_FIRST)
        enter(pace, PHASE_ALONE, now);
    else if (pace->phase == PHASE_AWAIT_OTHERS && is_large && number != pace->leader)
        enter(pace, PHASE_TOGETHER, now);
    pace->bytes += (double)size_bytes;
    judge(pace, now);
    /* Small files that have begun go on: they give the cores something to do meanwhile. */
    bool may = !is_large || has_turn(pace, number);
    pthread_mutex_unlock(&pace->mutex);
    return may;
}

void pace_finish(struct pace *pace, size_t number)
{
    pthread_mutex_lock(&pace->mutex);
    pace->finished[number] = true;
    while (pace->finished[pace->leader])
        pace->leader++;
    pthread_mutex_unlock(&pace->mutex);
}
