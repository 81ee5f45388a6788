/* A lease keeps `cache prune` away from what a running command uses, without a lock. The command
 * records what it uses and then waits for any prune to end. A prune announces itself and then reads
 * the records. So at least one of the two sees the other. */
#pragma once

#include "base/base.h"

/* `names` are SHA-256 sums, or "solver". The lease ends with the arena. A read-only store gets
 * none. */
int lease_take(struct arena *arena, const char *store, const struct texts *names,
               struct error *err);

/* Creates a directory that announces the prune for as long as it exists. */
int lease_begin_prune(struct arena *arena, const char *store, const char **folder,
                      struct error *err);
/* Adds every name in use to `names`, and returns how many commands use any. */
size_t lease_read(struct arena *arena, const char *store, struct map *names);
