/* A directory or a git commit becomes a plain tar file, whose bytes depend only on the files'
 * names, content and execute bits. */
#pragma once

#include "base/base.h"

/* Lists the files that belong to the project in `folder`, sorted and relative to it. Locks of
 * format 2 hold hashes of this choice, less large data, so it must not change. */
struct texts source_archive_list(struct arena *arena, const char *folder);
/* Returns true if such a lock would give the directory this hash. */
bool source_archive_has_hash(const char *folder, const char *sha256);
/* Returns true for a venv, a conda environment, a bundle or a store. */
bool source_archive_is_environment(struct arena *arena, const char *folder);
/* Archives enough of a project to learn what it requires. It may hold private files. */
int source_archive_of_code(const char *folder, const char *archive, struct error *err);
/* Archives a whole commit, unless `sha256` is that of format 2's choice. It may be NULL. git.h
 * explains `revision` and `commit`. The clone lies beside `archive` for a moment. */
int source_archive_of_commit(struct arena *arena, const char *url, const char *revision,
                             const char *sha256, const char *archive, const char **commit,
                             struct error *err);
