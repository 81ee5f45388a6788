/* This finds the recipes that are compiled into tfbundle. recipe.h has the public part. */
#pragma once

#include "recipe/recipe.h"

/* This chooses among the forms of the built-in recipes. */
struct edition {
    const struct platform *platform;
    int revision;
};

bool builtin_is_unlisted(const char *name);
/* Returns true if it has a lock for that platform, or gets one at its first use. */
bool builtin_is_for(const char *name, const struct platform *platform);
int builtin_read(struct arena *arena, const char *name, struct edition edition,
                 const struct json **document, struct error *err);
