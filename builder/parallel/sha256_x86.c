/* The steps and their names are those of FIPS 180-4, section 6.2. */
#include "parallel/sha256_x86.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>

/* This holds one word of each lane. Wider vectors would lower the processor's clock. */
typedef uint32_t words __attribute__((vector_size(32)));

/* This code is compiled into both callers, because AVX-512 has shorter instructions for it. */
#define VECTOR_CODE __attribute__((target("avx2"), always_inline)) static inline

#define ROTATE(x, n) ((x) >> (n) | (x) << (32 - (n)))
#define BIG_SIGMA(x, i, j, k) (ROTATE(x, i) ^ ROTATE(x, j) ^ ROTATE(x, k))
#define SMALL_SIGMA(x, i, j, k) (ROTATE(x, i) ^ ROTATE(x, j) ^ (x) >> (k))
#define CHOICE(x, y, z) ((z) ^ ((x) & ((y) ^ (z))))
#define MAJORITY(x, y, z) ((y) ^ (((x) ^ (y)) & ((y) ^ (z))))

static const uint32_t round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2
};

double sha256_lane_cost(void)
{
    const char *forced = text_from_environment("TFBUNDLE_HASH_LANES");
    unsigned a = 0, features = 0, c = 0, d = 0;
    bool has_faster = __get_cpuid_count(7, 0, &a, &features, &c, &d) && features & bit_SHA;
    if (!__builtin_cpu_supports("avx2") || (forced ? text_equal(forced, "0") : has_faster))
        return 0;
    return __builtin_cpu_supports("avx512vl") ? 1.5 : 4;
}

/* Eight words of each lane become one word of all lanes, and the other way round. */
VECTOR_CODE void transpose(__m256i *rows)
{
    __m256i pairs[8], quads[8];
#pragma GCC unroll 4
    for (size_t i = 0; i < 8; i += 2) {
        pairs[i] = _mm256_unpacklo_epi32(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_epi32(rows[i], rows[i + 1]);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < 8; i += 2) {
        size_t from = (i & 4) + (i & 2) / 2;
        quads[i] = _mm256_unpacklo_epi64(pairs[from], pairs[from + 2]);
        quads[i + 1] = _mm256_unpackhi_epi64(pairs[from], pairs[from + 2]);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2x128_si256(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2x128_si256(quads[i], quads[i + 4], 0x31);
    }
}

VECTOR_CODE void load_words(__m256i *rows, const unsigned char *const *data, size_t offset)
{
    const __m256i big_endian =
        _mm256_broadcastsi128_si256(_mm_set_epi32(0x0c0d0e0f, 0x08090a0b, 0x04050607, 0x00010203));
#pragma GCC unroll 8
    for (size_t i = 0; i < SHA256_LANES; i++)
        rows[i] =
            _mm256_shuffle_epi8(_mm256_loadu_si256((const void *)(data[i] + offset)), big_endian);
    transpose(rows);
}

/* The loop is unrolled, so that the schedule and the eight variables stay in registers. */
VECTOR_CODE void compress(__m256i *state, const __m256i *block)
{
    words a = (words)state[0], b = (words)state[1], c = (words)state[2], d = (words)state[3];
    words e = (words)state[4], f = (words)state[5], g = (words)state[6], h = (words)state[7];
    words w[16];
#pragma GCC unroll 64
    for (size_t t = 0; t < 64; t++) {
        if (t < 16)
            w[t] = (words)block[t];
        else
            w[t % 16] += SMALL_SIGMA(w[(t - 15) % 16], 7, 18, 3) + w[(t - 7) % 16] +
                         SMALL_SIGMA(w[(t - 2) % 16], 17, 19, 10);
        words t1 = h + w[t % 16] + round_constants[t] + CHOICE(e, f, g) + BIG_SIGMA(e, 6, 11, 25);
        words t2 = BIG_SIGMA(a, 2, 13, 22) + MAJORITY(a, b, c);
        h = g, g = f, f = e, e = d + t1;
        d = c, c = b, b = a, a = t1 + t2;
    }
    const words result[] = { a, b, c, d, e, f, g, h };
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++)
        state[i] = (__m256i)((words)state[i] + result[i]);
}

VECTOR_CODE void add(struct sha256_lane *const *lanes, const unsigned char *const *data,
                     size_t count, size_t block_count)
{
    const unsigned char *sources[SHA256_LANES];
    __m256i state[SHA256_LANES], rows[16];
    /* Spare lanes repeat the first. */
    for (size_t i = 0; i < SHA256_LANES; i++) {
        sources[i] = data[i < count ? i : 0];
        state[i] = _mm256_loadu_si256((const void *)lanes[i < count ? i : 0]->state);
    }
    transpose(state);
    for (size_t block = 0; block < block_count; block++) {
        load_words(rows, sources, block * SHA256_BLOCK_BYTES);
        load_words(rows + 8, sources, block * SHA256_BLOCK_BYTES + sizeof(__m256i));
        compress(state, rows);
    }
    transpose(state);
    for (size_t i = 0; i < count; i++)
        _mm256_storeu_si256((void *)lanes[i]->state, state[i]);
}

__attribute__((target("avx2"))) static void add_with_avx2(struct sha256_lane *const *lanes,
                                                          const unsigned char *const *data,
                                                          size_t count, size_t block_count)
{
    add(lanes, data, count, block_count);
}

__attribute__((target("avx2,avx512f,avx512vl"))) static void
add_with_avx512(struct sha256_lane *const *lanes, const unsigned char *const *data, size_t count,
                size_t block_count)
{
    add(lanes, data, count, block_count);
}

void sha256_lanes_add(struct sha256_lane *const *lanes, const unsigned char *const *data,
                      size_t count, size_t block_count)
{
    (__builtin_cpu_supports("avx512vl") ? add_with_avx512 : add_with_avx2)(lanes, data, count,
                                                                           block_count);
}

#else
/* Other processors have no lanes, so nothing calls the second function. */
double sha256_lane_cost(void)
{
    return 0;
}

void sha256_lanes_add(struct sha256_lane *const *lanes, const unsigned char *const *data,
                      size_t count, size_t block_count)
{
    (void)lanes, (void)data, (void)count, (void)block_count;
    abort();
}
#endif

struct sha256_lane sha256_lane_start(void)
{
    return (struct sha256_lane){ { 0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f,
                                   0x9b05688c, 0x1f83d9ab, 0x5be0cd19 } };
}

size_t sha256_lane_pad(unsigned char *end, uint64_t message_bytes)
{
    uint64_t bits = __builtin_bswap64(message_bytes * 8);
    size_t size = SHA256_PADDING_LIMIT_BYTES - (message_bytes + sizeof(bits)) % SHA256_BLOCK_BYTES;
    memset(end, 0, size);
    *end = 0x80;
    memcpy(end + size - sizeof(bits), &bits, sizeof(bits));
    return size;
}

struct digest sha256_lane_finish(const struct sha256_lane *lane)
{
    uint32_t big_endian[COUNT_OF(lane->state)];
    for (size_t i = 0; i < COUNT_OF(big_endian); i++)
        big_endian[i] = __builtin_bswap32(lane->state[i]);
    return hash_from_raw((const unsigned char *)big_endian);
}
