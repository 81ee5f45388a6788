/* tfbundle's own recipes, such as `base`, come with a lock for x86-64. Where one has none for a
 * platform, it is solved at its first use, and that lock is kept in the store. */
#pragma once

#include "recipe/lock.h"
#include "workflows/options.h"

/* Loads the lock of any built-in recipe. One that was solved here is also read from the --from
 * directory, and is copied to the directory `output` unless that is NULL. */
int helper_lock_load(const struct run_options *options, struct recipe *recipe, const char *output,
                     struct lock **lock, struct error *err);
