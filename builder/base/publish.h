/* Whatever outlasts a command appears by one rename, after its content is on the disk. So a kill or
 * a power cut leaves the old state or the new one. parallel/flush.h flushes a whole tree. */
#pragma once

#include "base/base.h"

/* Flushes a finished file, renames it, and flushes its new name. */
int publish_file(const char *from, const char *to, struct error *err);
/* Renames what has been flushed already, and flushes the new name. */
int publish_name(const char *from, const char *to, struct error *err);
/* These write under a temporary name, and publish it. The first gives exactly `mode`. The others
 * keep the mode of what they replace, and otherwise follow the umask. */
int publish_with_mode(const char *path, struct bytes content, mode_t mode, struct error *err);
int publish_bytes(const char *path, struct bytes content, mode_t widest, struct error *err);
int publish_copy(const char *from, const char *to, struct error *err);

/* Returns the first of "PATH.LABEL-1", "PATH.LABEL-2" and so on that does not exist. */
const char *publish_free_name(struct arena *arena, const char *path, const char *label);
/* Renames something that is in the way and is not provably ours, and tells the user. The new name
 * starts with `stem`, which is usually `path`. */
int publish_set_aside(const char *path, const char *stem, struct error *err);
