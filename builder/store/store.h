/* The store caches downloads by their SHA-256. It needs no locks, because each file arrives under a
 * name of its process's own and is then renamed into place. */
#pragma once

#include "base/base.h"

/* An empty directory of this name says that the store held nothing before tfbundle used it. */
#define STORE_MARK ".tfbundle-only"
/* In solver/, a user's directory has this name, followed by the user's id. */
#define STORE_SOLVER_USER "tfbundle-user-"

/* `option` is the value of --cache, or NULL. This creates nothing. */
int store_locate(struct arena *arena, const char *option, const char **store, struct error *err);
const char *store_download_path(struct arena *arena, const char *store, const char *sha256);

/* The store follows the umask. If a group may write in it, it may write in each part too. */
int store_create(const char *store, struct error *err);
int store_create_part(const char *store, const char *part, struct error *err);
/* Makes this user's private directory for the solvers' caches and pinned copies. `scratch` is a
 * directory in the store that this process has made. */
int store_open_solver_folder(struct arena *arena, const char *store, const char *scratch,
                             const char **folder, struct error *err);

/* `released` is where an unfinished download waits for the next attempt. This names the process's
 * own partial file, and takes over one that the same user left behind. */
const char *store_claim_partial(struct arena *arena, const char *released);
/* Leaves the partial file for the next attempt, unless it is empty. */
void store_release_partial(const char *released, const char *partial);

/* Records the time, which `cache prune --older-than` goes by. */
void store_note_use(const char *path);
/* No lock has a hash for what tfbundle derives itself, such as bytecode. So such a file carries a
 * checksum against damage, and is read only if this user wrote it. */
int store_write_derived(const char *path, struct bytes content, struct error *err);
bool store_read_derived(const char *path, struct buffer *content);
/* Returns true if the checksum is right, whoever wrote the file. */
bool store_is_derived(const char *path);
/* Returns a store on the file system of `folder`, for --link: this one, or one in that directory.
 */
const char *store_near(struct arena *arena, const char *store, const char *folder);
