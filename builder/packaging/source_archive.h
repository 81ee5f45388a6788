/* A folder or a git commit becomes a plain tar file, whose bytes depend only on the files' names,
 * content and execute bits. From there on it is a source archive like any other. */
#pragma once

#include "base/base.h"

/* Lists the files that belong to the project in `folder`, sorted and relative to it. */
struct texts source_archive_list(struct arena *arena, const char *folder);
/* Unless `left_out` is NULL, it receives a sentence on large files that were left out, or "". */
int source_archive_of_folder(const char *folder, const char *archive, struct buffer *left_out,
                             struct error *err);
/* git.h explains `revision` and `commit`. The clone lies beside `archive` for a moment. */
int source_archive_of_commit(struct arena *arena, const char *url, const char *revision,
                             const char *archive, const char **commit, struct error *err);
