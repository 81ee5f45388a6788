/* The per-user cache of downloads, keyed by SHA-256. It needs no locks: files arrive under names
 * unique to their process and are renamed into place. */
#pragma once

#include "base/stream.h"

/* `option` is --cache, or NULL. Creates nothing. */
int store_locate(struct arena *arena, const char *option, const char **store, struct error *err);
const char *store_download_path(struct arena *arena, const char *store, const char *sha256);

/* Names this process's partial file for `path`. Takes over one that was left behind, if any. */
const char *store_claim_partial(struct arena *arena, const char *path);
/* Leaves the partial file for the next attempt, unless it is empty. */
void store_release_partial(const char *path, const char *partial);

/* For `cache prune --older-than`. */
void store_note_use(const char *path);
/* What tfbundle derives has no hash in any lock. So it carries a checksum against damage, and is
 * read only if this user wrote it. */
int store_write_derived(const char *path, struct bytes content, struct error *err);
bool store_read_derived(const char *path, struct buffer *content);
/* A store on the same file system as `folder`, for --link: this one, or else one in that folder. */
const char *store_near(struct arena *arena, const char *store, const char *folder);
