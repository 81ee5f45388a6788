/* This replaces a user's file with an edit of it, without losing what someone else saves. It takes
 * no lock: commands that rewrite one file see each other's temporaries, and take turns. */
#pragma once

#include "base/base.h"

struct rewrite {
    const char *path;
    const char *old_text, *text; /* The second was made from the first. */
    const char *turn;            /* While this file exists, other commands wait. */
};

/* Returns 1 if it replaced the file, 0 if that does not hold `old_text` any more, or -1. A link is
 * written through. The turn lasts until the scope ends, so files that belong with this one can be
 * written too. */
int rewrite_unless_changed(struct arena *arena, struct rewrite *rewrite, struct error *err);
void rewrite_end(struct rewrite *rewrite);
#define auto_rewrite __attribute__((cleanup(rewrite_end)))
