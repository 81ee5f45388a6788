/* A bundle that is replaced or pruned first gets a hidden name that no sweep removes. From there
 * only the files that still match its manifest are deleted. Whatever else it holds is someone's
 * work, and gets a visible name beside the bundle's old place. */
#pragma once

#include "base/base.h"

/* Returns this process's hidden name for the bundle at `path`. */
const char *retire_holding_path(struct arena *arena, const char *path);
/* Lists what any process holds for `folder`'s entry `name`, or with NULL for all. Each key is a
 * hidden path, and its value is the path that the bundle came from. */
struct pairs retire_list_held(struct arena *arena, const char *folder, const char *name);

/* Returns true if none of a held bundle's files has been deleted yet, so that it can go back. */
bool retire_is_untouched(const char *held);

/* Warns instead of failing, and returns where something was kept, or NULL. */
const char *retire_bundle(struct arena *arena, const char *held, const char *original);
