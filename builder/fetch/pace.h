/* Where the link is the limit, more connections only make the largest files finish last, with no
 * download left to hide their unpacking behind. So the first transfer runs alone for a moment, and
 * then with the others. If they add nothing, each large file has the link to itself in turn. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "base/memory.h"

struct pace;

/* Transfers are numbered from the largest. The first `large_count` are worth a turn. */
struct pace *pace_new(struct arena *arena, size_t count, size_t large_count);
/* Waits until this transfer may start. */
void pace_start(struct pace *pace, size_t number);
/* Counts bytes that came, and holds a transfer back for up to a second if it is not its turn. */
void pace_receive(struct pace *pace, size_t number, size_t size_bytes);
void pace_finish(struct pace *pace, size_t number);
