/* `build PROJECT` keeps a recipe and its lock beside the bundle. The recipe's first lines record
 * the options and what was read, so that a second run can tell whether it is still right. */
#pragma once

#include "workflows/plan.h"

struct project_recipe {
    const char *bundle;  /* It is absolute. */
    const char *project; /* This is the project's directory, relative to the recipe. */
    struct recipe *recipe;
    struct plan plan; /* Its `recipe` is NULL if the recipe of the last run was kept. */
    bool existed;     /* An earlier run wrote the recipe, so a bundle made from it is ours. */
    bool is_anothers; /* That run was for another project, and --force was given. */
};

/* Returns true if `build` is to take this argument for a project, and not for a recipe. */
bool project_recipe_is_wanted(struct arena *arena, const char *argument);
/* Finds the bundle's place, and without `force` refuses another project's. `output` may be NULL. */
int project_recipe_locate(struct arena *arena, const char *project, const char *output, bool force,
                          struct project_recipe *out, struct error *err);
/* Writes nothing unless the project solves. Options of the last run hold until others are given. */
int project_recipe_write(const struct run_options *options, struct plan_request *request,
                         bool force, struct project_recipe *out, struct error *err);
