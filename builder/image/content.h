/* This reads a node's bytes, and checks a bundle's file against the manifest on the way. */
#pragma once

#include "base/hash.h"
#include "image/tree.h"

/* A reader starts zeroed, and can be used for one file after another. */
struct content_reader {
    const struct content *content;
    uint64_t left_bytes;
    int fd;
    struct hash *hash;
};

int content_start(struct content_reader *reader, const struct content *content, struct error *err);
/* Appends the next bytes: `size`, or as many as are left. */
int content_read(struct content_reader *reader, size_t size, struct buffer *out, struct error *err);
void content_finish(struct content_reader *reader);
#define auto_content __attribute__((cleanup(content_finish)))
