/* `build --with`: a recipe that adds packages to another, and its lock. */
#pragma once

#include "cli/command.h"
#include "recipe/recipe.h"

struct extended_recipe {
    struct recipe *recipe;
    const char *text;
};

/* Writes no file. The recipe is to lie in `folder`, which is "" for the working directory. */
int add_packages_plan(const struct args *args, const struct recipe *base, const char *folder,
                      struct extended_recipe *out, struct error *err);
/* Solves, and only then writes the recipe and its lock. */
int add_packages_write(const struct args *args, const struct extended_recipe *extended,
                       struct error *err);
