/* Paths as text. Nothing here looks at the disk. */
#pragma once

#include "base/memory.h"

const char *path_base(const char *path);
/* "" for a path without a slash, "/" for a name in the root. */
char *path_parent(struct arena *arena, const char *path);
/* Joins two relative paths and folds ".", ".." and repeated slashes. NULL if the result would
 * climb above the top, or if `path` is absolute. */
char *path_fold(struct arena *arena, const char *folder, const char *path);
/* The target that a symbolic link at `link` needs to reach `path`. Both are folded already. */
char *path_from_link(struct arena *arena, const char *link, const char *path);
/* Returns true if `path` is `folder` or lies below it. */
bool path_is_within(const char *path, const char *folder);
/* Whether the path is relative, printable and has no empty, "." or ".." component. */
bool path_is_plain(const char *path);
/* `path` as one word of a shell command that the user may paste. */
const char *path_for_shell(struct arena *arena, const char *path);
