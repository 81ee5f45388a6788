#include "parallel/read_ahead.h"

enum {
    CHUNK_COUNT = 8
};

struct read_ahead {
    struct stream source;
    struct spare_threads *spare;
    pthread_t helper;
    bool has_helper;     /* A thread is still to be joined. */
    struct bytes unread; /* This is the rest of the oldest chunk. */

    pthread_mutex_t mutex; /* It guards the fields below. */
    pthread_cond_t changed;
    bool is_helping, is_closing;
    size_t filled, used;
    ssize_t sizes[CHUNK_COUNT]; /* 0 marks the end, and -1 the failure in `err`. */
    struct error err;
    char *chunks;
};

static char *chunk_at(const struct read_ahead *ahead, size_t number)
{
    return ahead->chunks + number % CHUNK_COUNT * STREAM_CHUNK_BYTES;
}

static void *help(void *context)
{
    struct read_ahead *ahead = context;
    pthread_mutex_lock(&ahead->mutex);
    for (ssize_t got = 1;
         got > 0 && !ahead->is_closing && !spare_threads_are_overdrawn(ahead->spare);) {
        if (ahead->filled - ahead->used == CHUNK_COUNT) {
            pthread_cond_wait(&ahead->changed, &ahead->mutex);
            continue;
        }
        pthread_mutex_unlock(&ahead->mutex);
        got = stream_fill(ahead->source, chunk_at(ahead, ahead->filled), STREAM_CHUNK_BYTES,
                          &ahead->err);
        pthread_mutex_lock(&ahead->mutex);
        ahead->sizes[ahead->filled++ % CHUNK_COUNT] = got;
        pthread_cond_signal(&ahead->changed);
    }
    ahead->is_helping = false;
    pthread_cond_signal(&ahead->changed);
    pthread_mutex_unlock(&ahead->mutex);
    spare_threads_release(ahead->spare);
    return NULL;
}

static void join_helper(struct read_ahead *ahead)
{
    if (ahead->has_helper)
        pthread_join(ahead->helper, NULL);
    ahead->has_helper = false;
}

/* Hands back the chunk that was used up. Returns false if no helper will bring another. */
static bool await_chunk(struct read_ahead *ahead)
{
    pthread_mutex_lock(&ahead->mutex);
    ahead->used += ahead->unread.data != NULL;
    ahead->unread.data = NULL;
    pthread_cond_signal(&ahead->changed);
    while (ahead->is_helping && ahead->used == ahead->filled)
        pthread_cond_wait(&ahead->changed, &ahead->mutex);
    bool found = ahead->used < ahead->filled;
    pthread_mutex_unlock(&ahead->mutex);
    return found;
}

static ssize_t read_next(void *context, void *data, size_t size, struct error *err)
{
    struct read_ahead *ahead = context;
    while (ahead->unread.size == 0) {
        if (await_chunk(ahead)) {
            ssize_t got = ahead->sizes[ahead->used % CHUNK_COUNT];
            if (got <= 0)
                return got < 0 ? error_copy(err, &ahead->err) : 0;
            ahead->unread = (struct bytes){ chunk_at(ahead, ahead->used), (size_t)got };
            break;
        }
        join_helper(ahead);
        ahead->is_helping = true;
        ahead->has_helper = spare_threads_borrow(ahead->spare, &ahead->helper, help, ahead);
        if (!ahead->has_helper) {
            ahead->is_helping = false;
            return ahead->source.read(ahead->source.context, data, size, err);
        }
    }
    return stream_of_bytes(&ahead->unread).read(&ahead->unread, data, size, err);
}

struct read_ahead *read_ahead_open(struct stream source, struct spare_threads *spare)
{
    struct read_ahead *ahead = memory_check(malloc(sizeof(*ahead)));
    *ahead = (struct read_ahead){
        source, spare, .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER,
        .chunks = memory_check(malloc((size_t)CHUNK_COUNT * STREAM_CHUNK_BYTES))
    };
    return ahead;
}

struct stream read_ahead_stream(struct read_ahead *ahead)
{
    return (struct stream){ read_next, ahead };
}

void read_ahead_close(struct read_ahead **ahead)
{
    if (!*ahead)
        return;
    pthread_mutex_lock(&(*ahead)->mutex);
    (*ahead)->is_closing = true;
    pthread_cond_signal(&(*ahead)->changed);
    pthread_mutex_unlock(&(*ahead)->mutex);
    join_helper(*ahead);
    error_clear(&(*ahead)->err);
    free((*ahead)->chunks);
    free(*ahead);
    *ahead = NULL;
}
