/* CRC-64, at the speed of memory. It notices damage to what the store made itself. Whatever comes
 * from outside is checked by SHA-256. */
#pragma once

#include "base/stream.h"

uint64_t checksum_bytes(struct bytes bytes);
/* Returns the size of the rest of the file, or -1. */
int64_t checksum_fd(int fd, uint64_t *checksum, struct error *err);
