/* This writes the header of a tar member, with one fixed time, so that archives are reproducible.
 */
#pragma once

#include "base/base.h"

enum {
    TAR_BLOCK_BYTES = 512,
    TAR_TIME = 315532800 /* 1980 is the earliest year that ZIP, and so pip, can store. */
};

struct tar_member {
    const char *name, *link;
    char type;
    unsigned mode;
    uint64_t size_bytes, owner;
};

void tar_header_add(struct buffer *out, struct tar_member member);
/* Adds the zeros that follow content of this size. */
void tar_header_add_padding(struct buffer *out, uint64_t size_bytes);
