/* These hash eight messages at once, one in each lane of a vector. That pays where a processor has
 * AVX2 or AVX-512, and no SHA extensions. */
#pragma once

#include "base/hash.h"

enum {
    SHA256_LANES = 8,
    SHA256_BLOCK_BYTES = 64,
    SHA256_PADDING_LIMIT_BYTES = SHA256_BLOCK_BYTES + 8
};

struct sha256_lane {
    uint32_t state[8];
};

/* Returns how many times longer a byte takes in a lane than in OpenSSL, or 0 if this processor has
 * no lanes or has something faster. TFBUNDLE_HASH_LANES, 0 or 1, overrules the latter. */
double sha256_lane_cost(void);

struct sha256_lane sha256_lane_start(void);
/* Adds `block_count` blocks to each of the first `count` lanes. */
void sha256_lanes_add(struct sha256_lane *const *lanes, const unsigned char *const *data,
                      size_t count, size_t block_count);
/* Writes what must follow a message to end its last block, and returns how many bytes that is. */
size_t sha256_lane_pad(unsigned char *end, uint64_t message_bytes);
struct digest sha256_lane_finish(const struct sha256_lane *lane);
