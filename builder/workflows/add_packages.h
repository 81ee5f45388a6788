/* `build --with`: a recipe that adds packages to another, and its lock. */
#pragma once

#include "cli/command.h"
#include "recipe/recipe.h"

struct derivation {
    struct recipe *recipe;
    const char *text;
};

/* Writes no file. The recipe is to lie in `folder`, which is "" for the working directory. */
int derive_plan(const struct args *args, const struct recipe *base, const char *folder,
                struct derivation *out, struct error *err);
/* Solves, and only then writes the recipe and its lock. */
int derive_write(const struct args *args, const struct derivation *derivation, struct error *err);
