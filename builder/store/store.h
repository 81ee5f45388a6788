/* The store caches downloads by their SHA-256. It needs no locks, because each file arrives under a
 * name of its process's own and is then renamed into place. */
#pragma once

#include "base/base.h"

/* `option` is the value of --cache, or NULL. This creates nothing. */
int store_locate(struct arena *arena, const char *option, const char **store, struct error *err);
const char *store_download_path(struct arena *arena, const char *store, const char *sha256);

/* Names this process's partial file for `path`, and takes over one that was left behind. */
const char *store_claim_partial(struct arena *arena, const char *path);
/* Leaves the partial file for the next attempt, unless it is empty. */
void store_release_partial(const char *path, const char *partial);

/* Records the time, which `cache prune --older-than` goes by. */
void store_note_use(const char *path);
/* No lock has a hash for what tfbundle derives itself, such as bytecode. So such a file carries a
 * checksum against damage, and is read only if this user wrote it. */
int store_write_derived(const char *path, struct bytes content, struct error *err);
bool store_read_derived(const char *path, struct buffer *content);
/* Returns a store on the file system of `folder`, for --link: this one, or one in that folder. */
const char *store_near(struct arena *arena, const char *store, const char *folder);
