#include "formats/bzip2.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif
#include <isa-l/crc.h>

#include "formats/bzip2_block.h"
#include "formats/bzip2_split.h"

enum {
    HELPER_LIMIT = 7,
    SLOT_COUNT = 16,
    REJOIN_LIMIT = 3
};

struct slot {
    struct bzip2_piece piece;
    struct bzip2_block block;
    bool ready, sound;
};

struct helper {
    struct bzip2 *decoder;
    pthread_t thread;
    bool started, left;
};

struct bzip2 {
    struct spare_threads *spare;
    struct slot slots[SLOT_COUNT];
    struct bzip2_splitter splitter;
    struct error input_error;

    pthread_mutex_t mutex; /* It guards these fields, `ready` and the helpers' `left`. */
    pthread_cond_t changed;
    size_t split_count, used_count;
    bool splitting, ended;

    /* Only the reading thread uses the rest. */
    struct helper helpers[HELPER_LIMIT];
    struct bzip2_scratch *scratch;
    struct slot *current;
    size_t position, repeats;
    uint32_t crc, stream_crc;
    bool in_stream;
};

struct bzip2 *bzip2_open(struct stream input, struct spare_threads *spare)
{
    struct bzip2 *decoder = memory_check(malloc(sizeof(*decoder)));
    *decoder = (struct bzip2){ spare,
                               .splitter.input = input,
                               .mutex = PTHREAD_MUTEX_INITIALIZER,
                               .changed = PTHREAD_COND_INITIALIZER,
                               .scratch = bzip2_scratch_new(),
                               .in_stream = true };
    return decoder;
}

static void decode(struct slot *slot, struct bzip2_scratch *scratch)
{
    slot->block.data = (const unsigned char *)slot->piece.bytes.data;
    slot->block.start_bit = slot->piece.start_bit;
    slot->block.end_bit = slot->piece.end_bit;
    slot->sound = slot->piece.is_block && bzip2_block_decode(scratch, &slot->block);
}

/* Decodes the next piece, or waits for a change if it cannot. Call it with the mutex held. */
static void work_or_wait(struct bzip2 *decoder, struct bzip2_scratch *scratch)
{
    if (decoder->ended || decoder->splitting ||
        decoder->split_count - decoder->used_count == SLOT_COUNT) {
        pthread_cond_wait(&decoder->changed, &decoder->mutex);
        return;
    }
    struct slot *slot = &decoder->slots[decoder->split_count % SLOT_COUNT];
    decoder->splitting = true;
    pthread_mutex_unlock(&decoder->mutex);
    bool found = bzip2_split(&decoder->splitter, &slot->piece, &decoder->input_error) > 0;
    pthread_mutex_lock(&decoder->mutex);
    decoder->splitting = false;
    decoder->ended |= !found;
    decoder->split_count += found;
    pthread_cond_broadcast(&decoder->changed);
    if (!found)
        return;
    pthread_mutex_unlock(&decoder->mutex);
    decode(slot, scratch);
    pthread_mutex_lock(&decoder->mutex);
    slot->ready = true;
    pthread_cond_broadcast(&decoder->changed);
}

static void *help(void *context)
{
    struct helper *helper = context;
    struct bzip2 *decoder = helper->decoder;
    auto_free struct bzip2_scratch *scratch = bzip2_scratch_new();
    pthread_mutex_lock(&decoder->mutex);
    while (!decoder->ended && !spare_threads_are_overdrawn(decoder->spare))
        work_or_wait(decoder, scratch);
    helper->left = true;
    spare_threads_release(decoder->spare);
    pthread_mutex_unlock(&decoder->mutex);
    return NULL;
}

static void start_helpers(struct bzip2 *decoder)
{
    for (struct helper *helper = decoder->helpers; helper < decoder->helpers + HELPER_LIMIT;
         helper++) {
        if (helper->started && !helper->left)
            continue;
        if (helper->started)
            pthread_join(helper->thread, NULL);
        *helper = (struct helper){ .decoder = decoder };
        helper->started =
            !decoder->ended && spare_threads_borrow(decoder->spare, &helper->thread, help, helper);
    }
}

/* Returns the piece that is `ahead` places after the oldest, or NULL if the input ends first. */
static struct slot *await_slot(struct bzip2 *decoder, size_t ahead)
{
    pthread_mutex_lock(&decoder->mutex);
    size_t index = decoder->used_count + ahead;
    struct slot *slot = &decoder->slots[index % SLOT_COUNT];
    start_helpers(decoder);
    while (!slot->ready && !(decoder->ended && index >= decoder->split_count))
        work_or_wait(decoder, decoder->scratch);
    slot = slot->ready ? slot : NULL;
    pthread_mutex_unlock(&decoder->mutex);
    return slot;
}

static void release_oldest(struct bzip2 *decoder)
{
    pthread_mutex_lock(&decoder->mutex);
    decoder->slots[decoder->used_count++ % SLOT_COUNT].ready = false;
    pthread_cond_broadcast(&decoder->changed);
    pthread_mutex_unlock(&decoder->mutex);
}

void bzip2_close(struct bzip2 **variable)
{
    struct bzip2 *decoder = *variable;
    if (!decoder)
        return;
    pthread_mutex_lock(&decoder->mutex);
    decoder->ended = true;
    pthread_cond_broadcast(&decoder->changed);
    pthread_mutex_unlock(&decoder->mutex);
    for (size_t i = 0; i < HELPER_LIMIT; i++) {
        if (decoder->helpers[i].started)
            pthread_join(decoder->helpers[i].thread, NULL);
    }
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        buffer_free(&decoder->slots[i].piece.bytes);
        buffer_free(&decoder->slots[i].block.out);
    }
    buffer_free(&decoder->splitter.window);
    error_clear(&decoder->input_error);
    free(decoder->scratch);
    free(decoder);
    *variable = NULL;
}

/* After the mark that ends a stream comes a checksum of its blocks' checksums. */
static bool ends_stream(struct bzip2 *decoder, const struct bzip2_piece *piece)
{
    uint64_t word = 0;
    memcpy(&word, piece->bytes.data + piece->start_bit / 8, sizeof(word));
    bool matches = piece->end_bit >= piece->start_bit + 32 &&
                   __builtin_bswap64(word) << piece->start_bit % 8 >> 32 == decoder->stream_crc;
    decoder->stream_crc = 0;
    decoder->in_stream = false;
    return matches;
}

/* A block that was cut where its own bits look like a mark is joined up and decoded again. */
static struct slot *mend(struct bzip2 *decoder, struct slot *slot)
{
    for (int tries = 0; !slot->sound && tries < REJOIN_LIMIT; tries++) {
        struct slot *next = await_slot(decoder, 1);
        if (!next)
            break;
        bzip2_rejoin(&slot->piece, &next->piece);
        struct bzip2_piece joined = slot->piece;
        slot->piece = next->piece;
        next->piece = joined;
        release_oldest(decoder);
        slot = next;
        decode(slot, decoder->scratch);
    }
    return slot->sound ? slot : NULL;
}

/* Returns 1 if there is another block, 0 at the end, or -1. */
static int next_block(struct bzip2 *decoder, struct error *err)
{
    if (decoder->current && decoder->crc != decoder->current->block.crc)
        return error_set(err, "its bzip2 data is damaged");
    if (decoder->current) {
        decoder->stream_crc = (decoder->stream_crc << 1 | decoder->stream_crc >> 31) ^ decoder->crc;
        release_oldest(decoder);
    }
    decoder->current = NULL;
    struct slot *slot = NULL;
    for (; (slot = await_slot(decoder, 0)) && !slot->piece.is_block; release_oldest(decoder)) {
        if (!ends_stream(decoder, &slot->piece))
            return error_set(err, "its bzip2 data is damaged");
    }
    if (!slot && decoder->input_error.message)
        return error_copy(err, &decoder->input_error);
    if (!slot && !decoder->in_stream)
        return 0;
    decoder->current = slot ? mend(decoder, slot) : NULL;
    if (!decoder->current)
        return error_set(err, "its bzip2 data is damaged or cut short");
    decoder->in_stream = true;
    decoder->position = decoder->crc = 0;
    return 1;
}

/* Counts the bytes before the first four equal ones, up to `limit`. */
static size_t before_run(const unsigned char *at, size_t size, size_t limit)
{
    size_t i = 0;
#ifdef __SSE2__
    for (; i + 19 <= size && i < limit; i += 16) {
        __m128i first = _mm_loadu_si128((const __m128i *)(at + i)), equal = _mm_set1_epi8(-1);
        for (size_t step = 1; step < 4; step++)
            equal = _mm_and_si128(
                equal, _mm_cmpeq_epi8(first, _mm_loadu_si128((const __m128i *)(at + i + step))));
        if (_mm_movemask_epi8(equal)) {
            i += (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8(equal));
            break;
        }
    }
#endif
    while (i < limit && i < size &&
           !(i + 4 <= size && at[i] == at[i + 1] && at[i] == at[i + 2] && at[i] == at[i + 3]))
        i++;
    return i < limit ? i : limit;
}

/* Four equal bytes are followed by a count of how many more there were. */
static size_t expand(struct bzip2 *decoder, unsigned char *out, size_t room)
{
    const struct buffer *block = &decoder->current->block.out;
    size_t done = 0;
    while (done < room && (decoder->repeats || decoder->position < block->size)) {
        const unsigned char *at = (const unsigned char *)block->data + decoder->position;
        size_t left = block->size - decoder->position;
        size_t count = decoder->repeats ? room - done : before_run(at, left, room - done);
        if (decoder->repeats) {
            count = decoder->repeats < count ? decoder->repeats : count;
            memset(out + done, at[-2], count);
            decoder->repeats -= count;
        } else if (count) {
            memcpy(out + done, at, count);
            decoder->position += count;
        } else {
            decoder->repeats = 4 + (left > 4 ? at[4] : 0);
            decoder->position += left > 4 ? 5 : 4;
        }
        done += count;
    }
    decoder->crc = crc32_ieee(decoder->crc, out, done);
    return done;
}

static ssize_t read_decoded(void *context, void *data, size_t size, struct error *err)
{
    struct bzip2 *decoder = context;
    size_t got = 0;
    while (size && !(decoder->current && (got = expand(decoder, data, size)))) {
        int found = next_block(decoder, err);
        if (found <= 0)
            return found;
    }
    return (ssize_t)got;
}

struct stream bzip2_stream(struct bzip2 *decoder)
{
    return (struct stream){ read_decoded, decoder };
}
