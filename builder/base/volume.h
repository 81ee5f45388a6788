/* These tell whether what a command is about to write will fit, and will work there. */
#pragma once

#include "base/base.h"

struct volume_need {
    uint64_t size_bytes, inodes;
};

/* Returns the nearest existing directory at or above the absolute `path`. */
const char *volume_existing_part(struct arena *arena, const char *path);
/* `what` completes "not enough space for". */
int volume_check(const char *folder, struct volume_need need, const char *what, struct error *err);
/* Fails if a bundle cannot be laid out in `folder`, and warns if it cannot be run there. */
int volume_try(const char *folder, struct error *err);
