/* A build writes gigabytes that it will not read again, and clearing new pages of the page cache
 * for them costs more than the writing. These go past the cache, and make or hash one chunk while
 * the disk handles another. A file's position must be a multiple of STREAM_CHUNK_BYTES. */
#pragma once

#include "base/hash.h"

bool direct_io_suits(int fd);
/* The file must also be large, and not in the cache already. */
bool direct_io_suits_reading(int fd);
/* Writes the rest of `content`, and adds it to `hash` unless that is NULL. Returns its size. */
int64_t direct_io_write(int fd, struct stream content, struct hash *hash, struct error *err);
/* Gives the rest of the file to `consume` in pieces, and returns its size. */
typedef void direct_io_consumer(void *context, const char *data, size_t size);
int64_t direct_io_read(int fd, direct_io_consumer *consume, void *context, struct error *err);
/* This is for a large file that goes through the cache in pieces of any size. Call it after each
 * piece, and the next ones reuse the pages of those that have reached the disk. */
void direct_io_drop_behind(int fd, uint64_t offset, size_t size);
