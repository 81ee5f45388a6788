/* A CRC-64 is fast, and enough to notice damage to files that the store made itself. Whatever comes
 * from outside is checked by SHA-256. */
#pragma once

#include "base/base.h"

uint64_t checksum_bytes(struct bytes bytes);
int64_t checksum_fd(int fd, uint64_t *checksum, struct error *err);
/* These are zlib's CRC-32, for a reader that has only that library: one of the whole file, and one
 * of each `piece_bytes`, which is appended to `pieces` as 4 bytes. */
int checksum_file_as_zlib(const char *path, size_t piece_bytes, uint32_t *crc,
                          struct buffer *pieces, struct error *err);
