/* libbz2 cannot start in the middle of a stream, and it undoes the block sort along one chain of
 * cache misses. This follows several stretches of that chain at once, and joins them afterwards. */
#include "formats/bzip2_block.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    TABLE_LIMIT = 6,
    SYMBOL_LIMIT = 258,
    CODE_BITS = 20,
    QUICK_BITS = 11,
    GROUP_SYMBOLS = 50,
    LANES = 10,
    STRETCH_BITS = 11,
    STRETCH_LIMIT = (BZIP2_BLOCK_BYTES >> STRETCH_BITS) + 2
};

struct code {
    uint16_t quick[1 << QUICK_BITS]; /* Each is symbol * 32 + length, or 0 for a longer code. */
    uint32_t end[CODE_BITS + 1];     /* Each is one past the last code of that length. */
    int32_t shift[CODE_BITS + 1];    /* Added to a code, it gives the place in `symbols`. */
    uint16_t symbols[SYMBOL_LIMIT];
};

struct stretch {
    const unsigned char *start, *end;
    uint32_t next;
};

struct bzip2_scratch {
    struct code codes[TABLE_LIMIT];
    unsigned char selectors[1 << 15], sorted[BZIP2_BLOCK_BYTES];
    uint32_t counts[256], links[BZIP2_BLOCK_BYTES];
    struct stretch stretches[STRETCH_LIMIT];
    unsigned char lanes[LANES][BZIP2_BLOCK_BYTES];
};

struct bits {
    const unsigned char *data;
    size_t at, end;
};

struct header {
    uint32_t origin, used, table_count, selector_count;
    unsigned char bytes[256]; /* The bytes in use also start the move-to-front list. */
};

struct bzip2_scratch *bzip2_scratch_new(void)
{
    return memory_check(malloc(sizeof(struct bzip2_scratch)));
}

static uint32_t peek(const struct bits *bits, unsigned count)
{
    uint64_t word = 0;
    memcpy(&word, bits->data + bits->at / 8, sizeof(word));
    return (uint32_t)(__builtin_bswap64(word) << bits->at % 8 >> (64 - count));
}

/* Past the end this returns zeros, which end every loop here. */
static uint32_t take(struct bits *bits, unsigned count)
{
    if (bits->at > bits->end)
        return 0;
    uint32_t value = peek(bits, count);
    bits->at += count;
    return value;
}

static bool read_selectors(struct bits *bits, const struct header *header, unsigned char *selectors)
{
    unsigned char recent[TABLE_LIMIT] = { 0, 1, 2, 3, 4, 5 };
    for (uint32_t i = 0; i < header->selector_count; i++) {
        uint32_t rank = 0;
        while (rank < header->table_count && take(bits, 1))
            rank++;
        if (rank == header->table_count)
            return false;
        selectors[i] = recent[rank];
        memmove(recent + 1, recent, rank);
        recent[0] = selectors[i];
    }
    return true;
}

static bool read_code(struct bits *bits, uint32_t symbol_count, struct code *code)
{
    unsigned char lengths[SYMBOL_LIMIT];
    uint32_t length = take(bits, 5);
    for (uint32_t i = 0; i < symbol_count; i++) {
        while (length - 1 < CODE_BITS && take(bits, 1))
            length = take(bits, 1) ? length - 1 : length + 1;
        if (length - 1 >= CODE_BITS)
            return false;
        lengths[i] = (unsigned char)length;
    }
    memset(code->quick, 0, sizeof(code->quick));
    uint32_t next = 0, placed = 0;
    for (length = 1; length <= CODE_BITS; length++, next *= 2) {
        code->shift[length] = (int32_t)placed - (int32_t)next;
        for (uint32_t i = 0; i < symbol_count; i++) {
            if (lengths[i] != length)
                continue;
            if (next >> length)
                return false;
            for (uint32_t j = 0; length <= QUICK_BITS && j < 1U << (QUICK_BITS - length); j++)
                code->quick[next << (QUICK_BITS - length) | j] = (uint16_t)(i * 32 + length);
            code->symbols[placed++] = (uint16_t)i;
            next++;
        }
        code->end[length] = next;
    }
    return true;
}

static bool read_header(struct bits *bits, struct bzip2_scratch *scratch, struct header *header)
{
    /* No bzip2 has randomised a block since 1999. */
    if (take(bits, 1))
        return false;
    header->origin = take(bits, 24);
    uint32_t rows = take(bits, 16);
    for (unsigned row = 0; row < 16; row++) {
        uint32_t columns = rows >> (15 - row) & 1 ? take(bits, 16) : 0;
        for (unsigned column = 0; column < 16; column++) {
            if (columns >> (15 - column) & 1)
                header->bytes[header->used++] = (unsigned char)(row * 16 + column);
        }
    }
    header->table_count = take(bits, 3);
    header->selector_count = take(bits, 15);
    bool sound = header->used && header->table_count >= 2 && header->table_count <= TABLE_LIMIT &&
                 read_selectors(bits, header, scratch->selectors);
    for (uint32_t i = 0; sound && i < header->table_count; i++)
        sound = read_code(bits, header->used + 2, &scratch->codes[i]);
    return sound;
}

/* Returns SYMBOL_LIMIT if the bits are not a code. */
static uint32_t read_symbol(struct bits *bits, const struct code *code)
{
    if (bits->at >= bits->end)
        return SYMBOL_LIMIT;
    uint32_t window = peek(bits, CODE_BITS),
             found = code->quick[window >> (CODE_BITS - QUICK_BITS)];
    bits->at += found % 32;
    if (found)
        return found / 32;
    for (unsigned length = QUICK_BITS + 1; length <= CODE_BITS; length++) {
        uint32_t value = window >> (CODE_BITS - length);
        if (value < code->end[length]) {
            bits->at += length;
            return code->symbols[(int32_t)value + code->shift[length]];
        }
    }
    return SYMBOL_LIMIT;
}

#ifdef __SSE2__
/* This moves whole aligned rows, so that each load can reuse the store before it. */
static unsigned char move_to_front(unsigned char *recent, uint32_t rank)
{
    __m128i *rows = (__m128i *)recent;
    const __m128i places = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    unsigned char byte = recent[rank];
    __m128i carried = _mm_cvtsi32_si128(byte), *last = rows + rank / 16;
    for (; rows < last; rows++) {
        __m128i row = *rows;
        *rows = _mm_or_si128(_mm_slli_si128(row, 1), carried);
        carried = _mm_srli_si128(row, 15);
    }
    __m128i kept = _mm_cmpgt_epi8(places, _mm_set1_epi8((char)(rank % 16)));
    __m128i moved = _mm_or_si128(_mm_slli_si128(*last, 1), carried);
    *last = _mm_or_si128(_mm_and_si128(kept, *last), _mm_andnot_si128(kept, moved));
    return byte;
}
#else
static unsigned char move_to_front(unsigned char *recent, uint32_t rank)
{
    unsigned char byte = recent[rank];
    memmove(recent + 1, recent, rank);
    return recent[0] = byte;
}
#endif

/* Fills `sorted`. Returns its length, or 0 if the block is damaged. */
static uint32_t read_symbols(struct bits *source, struct bzip2_scratch *scratch,
                             const struct header *header)
{
    struct bits bits = *source;
    _Alignas(16) unsigned char recent[256];
    memcpy(recent, header->bytes, sizeof(recent));
    uint32_t size = 0, weight = 1, used = header->used;
    unsigned char front = header->bytes[0];
    for (uint32_t group = 0; group < header->selector_count; group++) {
        const struct code *code = &scratch->codes[scratch->selectors[group]];
        for (int i = 0; i < GROUP_SYMBOLS; i++) {
            uint32_t symbol = read_symbol(&bits, code);
            if (symbol > used) {
                *source = bits;
                return symbol == used + 1 ? size : 0;
            }
            /* The two lowest symbols are the digits of a run's length. */
            uint32_t count = symbol < 2 ? weight << symbol : 1;
            weight = symbol < 2 ? weight * 2 : 1;
            if (count > BZIP2_BLOCK_BYTES - size)
                return 0;
            if (symbol < 2)
                memset(scratch->sorted + size, front, count);
            else
                scratch->sorted[size] = front = move_to_front(recent, symbol - 1);
            size += count;
        }
    }
    return 0;
}

/* Each link holds the next place in its upper bits and a byte in its lowest. */
static void link_places(struct bzip2_scratch *scratch, uint32_t size)
{
    uint32_t tallies[4][256] = { { 0 } }, sum = 0;
    for (uint32_t i = 0; i < size; i++)
        tallies[i % 4][scratch->sorted[i]]++;
    for (size_t byte = 0; byte < 256; byte++) {
        scratch->counts[byte] = sum;
        sum += tallies[0][byte] + tallies[1][byte] + tallies[2][byte] + tallies[3][byte];
    }
    for (uint32_t i = 0; i < size; i++)
        scratch->links[scratch->counts[scratch->sorted[i]]++] = i << 8 | scratch->sorted[i];
}

/* A stretch runs from one place that has the origin's low bits to the next such place. */
static void follow_stretches(struct bzip2_scratch *scratch, uint32_t size, uint32_t origin)
{
    const uint32_t step = 1 << STRETCH_BITS, mark = origin % step;
    struct lane {
        unsigned char *out;
        struct stretch *stretch;
        uint32_t place;
    } lanes[LANES];
    uint32_t unstarted = mark;
    size_t active = 0;
    for (; active < LANES && unstarted < size; active++, unstarted += step) {
        lanes[active] = (struct lane){ scratch->lanes[active],
                                       &scratch->stretches[unstarted / step], unstarted };
        lanes[active].stretch->start = lanes[active].out;
    }
    while (active) {
        for (struct lane *lane = lanes; lane < lanes + active; lane++) {
            uint32_t link = scratch->links[lane->place], place = link >> 8;
            lane->place = place;
            *lane->out++ = (unsigned char)link;
            __builtin_prefetch(&scratch->links[place]);
            if (place % step != mark)
                continue;
            lane->stretch->end = lane->out;
            lane->stretch->next = place / step;
            if (unstarted >= size) {
                *lane = lanes[--active];
                break;
            }
            *lane = (struct lane){ lane->out, &scratch->stretches[unstarted / step], unstarted };
            lane->stretch->start = lane->out;
            unstarted += step;
        }
    }
}

bool bzip2_block_decode(struct bzip2_scratch *scratch, struct bzip2_block *block)
{
    struct bits bits = { block->data, block->start_bit, block->end_bit };
    struct header header = { 0 };
    block->crc = take(&bits, 32);
    uint32_t size =
        read_header(&bits, scratch, &header) ? read_symbols(&bits, scratch, &header) : 0;
    if (header.origin >= size || bits.at != bits.end)
        return false;
    link_places(scratch, size);
    follow_stretches(scratch, size, header.origin);
    block->out.size = 0;
    buffer_reserve(&block->out, size);
    /* Text that repeats itself makes a short loop, which is then walked several times. */
    for (uint32_t next = header.origin >> STRETCH_BITS; block->out.size < size;) {
        const struct stretch *stretch = &scratch->stretches[next];
        size_t length = (size_t)(stretch->end - stretch->start), room = size - block->out.size;
        buffer_add(&block->out, stretch->start, length < room ? length : room);
        next = stretch->next;
    }
    return true;
}
