/* Built-in recipes as they were before a correction. A user's lock holds the digest of the recipe
 * that it extends, so it stays valid only while that earlier text is kept. */
#pragma once

#include "base/stream.h"

enum {
    REVISION_NEWEST = 0
};

/* The last revision that has been superseded. They count from 1. */
int revisions_last_earlier(void);
/* The embedded file of a built-in recipe at a revision. `suffix` is ".json" or ".lock.json". */
struct bytes revisions_find(const char *name, int revision, const char *suffix);
/* What has been corrected in a built-in recipe since a revision, or NULL. */
const char *revisions_describe(struct arena *arena, const char *name, int revision);
