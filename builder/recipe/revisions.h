/* A user's lock holds the digest of the recipe that it extends. So when a built-in recipe is
 * corrected, its earlier text is kept as a revision, and such locks stay valid. */
#pragma once

#include "base/base.h"

enum {
    REVISION_NEWEST = 0
};

/* Returns the last revision that has been superseded. They count from 1. */
int revisions_last_earlier(void);
/* Returns a built-in recipe's file at a revision. `suffix` is ".json" or ".lock.json". */
struct bytes revisions_find(const char *name, int revision, const char *suffix);
/* Says what has been corrected in a built-in recipe since a revision, or returns NULL. */
const char *revisions_describe(struct arena *arena, const char *name, int revision);
