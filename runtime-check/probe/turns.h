/* Turns keep the probes of ranks that start at once out of each other's way. A probe takes a turn
 * on each GPU before it opens any. One that must wait for a probe of the same subject gets that
 * probe's findings, and opens no GPU at all. A turn is a socket's name in Linux's abstract
 * namespace, so it needs no file and ends with its process. */
#pragma once

#include "probe/findings.h"

struct turns {
    int fds[GPU_LIMIT];
    int count;
    uint64_t subject;
    bool waited;
};

/* `subject` holds everything that decides the findings, besides the GPUs. With `may_adopt`, it
 * returns true if `findings` are now another probe's. After `limit_seconds` it goes on without its
 * turn. */
bool turns_take(struct turns *turns, const char *subject, bool may_adopt, int limit_seconds,
                struct findings *findings);
/* Hands the findings to the probes that wait, and ends the turns. */
void turns_finish(const struct turns *turns, const struct findings *findings);
/* A child process calls this, because it could outlive the probe if the driver hangs it. */
void turns_let_go(const struct turns *turns);
