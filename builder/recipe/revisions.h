/* A built-in recipe may be corrected after a user's lock was made from it. Such a lock stays valid,
 * and builds with the recipe that it was made for. A lock of format 3 holds that recipe. Older ones
 * hold only its digest, so recipes/revisions has the built-in recipes of their time. */
#pragma once

#include "recipe/lock.h"

/* Takes `recipe` back to the one that `lock` was made for, and says so. Returns false if the lock
 * is stale, because the user's own files have changed. */
bool revisions_restore(struct arena *arena, struct recipe *recipe, const struct lock *lock);
