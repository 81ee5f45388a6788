/* Work in progress has a hidden name that ends in its process's tag. So no lock is needed to keep
 * two commands apart, or to tell what a killed one left behind. */
#pragma once

#include "base/base.h"

/* A temporary for a name with this ending may hold users' files, so no sweep removes it. */
#define TEMPORARY_REPLACED ".replaced"

/* Returns "HOST-PID". */
const char *temporary_tag(struct arena *arena);
bool temporary_is_tag(const char *text);
/* The result lies beside `path`, so that the rename never leaves the directory. */
const char *temporary_path(struct arena *arena, const char *path);
/* Lists every process's temporaries for `name` in `folder`, or with NULL for any name. */
struct texts temporary_list(struct arena *arena, const char *folder, const char *name);
/* A tag is stale if it names a process of this host that has ended. Another host's processes cannot
 * be seen, so their work is stale once `path` is days old. */
bool temporary_tag_is_stale(const char *tag, const char *path);
/* Asks the same of a result of temporary_list(). This process's own count as stale, because an
 * earlier process may have had its id. */
bool temporary_is_stale(const char *path);
/* Removes the stale results of temporary_list(), as far as permissions allow. */
void temporary_sweep(const char *folder, const char *name);
/* Removes this process's own temporary. Once interrupted it returns at once, and another process
 * finishes the job. Call it with no other thread running. */
int temporary_discard(const char *path, struct error *err);
