#include "formats/bzip2_split.h"

#include <pthread.h>

#include "formats/bzip2_block.h"

#define BLOCK_MARK 0x314159265359U
#define END_MARK 0x177245385090U

enum {
    MARK_BITS = 48,
    HEADER_BITS = 32,
    /* No block is longer, even with 20 bits for each symbol. */
    PIECE_LIMIT_BYTES = 3 << 20
};

/* Wherever a mark lies, it covers two whole bytes at an offset that divides by four. */
static unsigned char could_be_in_mark[1 << 16];

static void list_pairs(void)
{
    for (unsigned shift = 0; shift <= MARK_BITS - 16; shift++) {
        could_be_in_mark[__builtin_bswap16((uint16_t)(BLOCK_MARK >> shift))] = 1;
        could_be_in_mark[__builtin_bswap16((uint16_t)(END_MARK >> shift))] = 1;
    }
}

static uint64_t mark_at(const struct buffer *window, size_t bit)
{
    uint64_t word = 0;
    if (bit + MARK_BITS > window->size * 8)
        return 0;
    memcpy(&word, window->data + bit / 8, sizeof(word));
    return __builtin_bswap64(word) << bit % 8 >> (64 - MARK_BITS);
}

/* Returns the bit at which the next mark starts, or 0 if the window holds none. */
static size_t find_mark(struct bzip2_splitter *splitter)
{
    const struct buffer *window = &splitter->window;
    size_t margin = splitter->ended ? 2 : 8, at = splitter->scanned_bytes;
    for (; at + margin <= window->size; at += 4) {
        uint16_t pair = 0;
        memcpy(&pair, window->data + at, sizeof(pair));
        if (!could_be_in_mark[pair])
            continue;
        for (size_t bit = at * 8 - 31; bit <= at * 8; bit++) {
            uint64_t mark = bit >= splitter->mark_bit + MARK_BITS ? mark_at(window, bit) : 0;
            if (mark == BLOCK_MARK || mark == END_MARK)
                return bit;
        }
    }
    splitter->scanned_bytes = at;
    return 0;
}

static int read_more(struct bzip2_splitter *splitter, struct error *err)
{
    struct buffer *window = &splitter->window;
    if (window->size > PIECE_LIMIT_BYTES)
        return error_set(err, "its bzip2 data is damaged");
    char *end = buffer_reserve(window, STREAM_CHUNK_BYTES + BZIP2_SLACK_BYTES);
    ssize_t got = stream_fill(splitter->input, end, STREAM_CHUNK_BYTES, err);
    if (got < 0)
        return -1;
    memset(end + got, 0, BZIP2_SLACK_BYTES);
    window->size += (size_t)got;
    splitter->ended = got < STREAM_CHUNK_BYTES;
    return 0;
}

static void add_slack(struct buffer *bytes)
{
    memset(buffer_reserve(bytes, BZIP2_SLACK_BYTES), 0, BZIP2_SLACK_BYTES);
}

int bzip2_split(struct bzip2_splitter *splitter, struct bzip2_piece *piece, struct error *err)
{
    static pthread_once_t listed = PTHREAD_ONCE_INIT;
    struct buffer *window = &splitter->window;
    if (!splitter->started) {
        pthread_once(&listed, list_pairs);
        *splitter =
            (struct bzip2_splitter){ splitter->input, *window, HEADER_BITS, 4, true, false };
        if (read_more(splitter, err) < 0)
            return -1;
    }
    uint64_t mark = mark_at(window, splitter->mark_bit);
    if (mark != BLOCK_MARK && mark != END_MARK)
        return 0;
    size_t next = 0;
    while (!(next = find_mark(splitter)) && !splitter->ended) {
        if (read_more(splitter, err) < 0)
            return -1;
    }
    piece->is_block = mark == BLOCK_MARK;
    piece->start_bit = splitter->mark_bit + MARK_BITS;
    piece->end_bit = next ? next : window->size * 8;
    piece->bytes.size = 0;
    buffer_add(&piece->bytes, window->data, (piece->end_bit + 7) / 8);
    add_slack(&piece->bytes);
    window->size -= piece->end_bit / 8;
    memmove(window->data, window->data + piece->end_bit / 8, window->size + BZIP2_SLACK_BYTES);
    splitter->mark_bit = piece->end_bit % 8;
    splitter->scanned_bytes = 4;
    return 1;
}

void bzip2_rejoin(struct bzip2_piece *piece, const struct bzip2_piece *next)
{
    piece->bytes.size = piece->end_bit / 8;
    piece->end_bit = piece->bytes.size * 8 + next->end_bit;
    buffer_add(&piece->bytes, next->bytes.data, next->bytes.size);
    add_slack(&piece->bytes);
}
