/* Hidden names for work in progress. Each ends in its process's tag, so that no lock is needed to
 * keep two commands apart, or to tell what a killed one left behind. */
#pragma once

#include "base/list.h"

/* "HOST-PID". */
const char *temporary_tag(struct arena *arena);
/* Beside `path`, so that the rename never leaves the folder. */
const char *temporary_path(struct arena *arena, const char *path);
/* The paths of every process's temporaries for `name` in `folder`; with NULL, for any name. */
struct texts temporary_list(struct arena *arena, const char *folder, const char *name);
/* Whether `tag` names a process of this host that has ended, or else `path` is days old: that is
 * all that can be known of another host's. */
bool temporary_tag_is_stale(const char *tag, const char *path);
/* Likewise for a result of temporary_list(). This process's own count as stale, because an earlier
 * process may have had its id. */
bool temporary_is_stale(const char *path);
/* Removes the stale ones of temporary_list(), as far as that is allowed. */
void temporary_sweep(const char *folder, const char *name);
/* Removes this process's own temporary. Once interrupted it returns at once, and another process
 * finishes the job. Call it with no other thread running. */
int temporary_discard(const char *path, struct error *err);
