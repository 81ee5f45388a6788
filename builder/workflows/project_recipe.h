/* `build PROJECT` keeps a recipe and its lock beside the bundle. The recipe's first lines record
 * the options and what was read, so that a second run can tell whether it is still right. */
#pragma once

#include "workflows/plan.h"

struct project_recipe {
    bool is_built_here;  /* Another platform is then refused, before any solving. */
    const char *bundle;  /* It is absolute. */
    const char *project; /* This is the project's directory, relative to the recipe. */
    struct recipe *recipe;
    const struct lock *lock;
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

/* These take a recipe that may have been made from a project. For any other, the first leaves
 * `project` alone, the second returns NULL, and the third returns `text`. */
int project_recipe_read(const struct run_options *options, const struct recipe *recipe,
                        struct project *project, struct error *err);
/* Returns the project, from the working directory. */
const char *project_recipe_source(struct arena *arena, const struct recipe *recipe);
/* Returns `text` with these options in its record, so that they outlast a change of the project.
 * `old_text` is what was edited into `text`. */
const char *project_recipe_record(struct arena *arena, const char *old_text, const char *text,
                                  const struct plan_request *options, const struct texts *removed);
