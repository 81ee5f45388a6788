/* These are the commands `add` and `remove`. */
#include "commands/table.h"
#include "workflows/edit_recipe.h"

static int edit(const struct args *args, struct edit_request *request, struct error *err)
{
    struct arena *arena = args->arena;
    struct run_options options = args_run_options(args);
    struct edit_result result;
    request->recipe = args->operand;
    request->skips_lock = args_has(args, OPTION_NO_LOCK);
    if (request->added.count + request->overrides.count + request->omitted.count +
            request->removed.count ==
        0)
        return error_usage(err, "name a PACKAGE after the RECIPE");
    if (edit_recipe_run(&options, request, &result, err) < 0)
        return -1;
    const struct recipe *recipe = result.recipe;
    args_print(args, "%sWrote %s%s\nNext:\n  tfbundle %s %s\n",
               lock_describe_result(arena, recipe, &result.locked), recipe->path,
               request->skips_lock ? "" : " and its lock", request->skips_lock ? "lock" : "build",
               recipe->argument);
    json_add_text(args->result, "path", recipe->path);
    lock_changes_add_json(args->result, &result.locked.changes);
    return 0;
}

static int run_add(const struct args *args, struct error *err)
{
    return edit(args,
                &(struct edit_request){ .added = args->rest,
                                        .overrides = args->values[OPTION_OVERRIDE],
                                        .omitted = args->values[OPTION_OMIT],
                                        .is_conda = args_has(args, OPTION_CONDA) },
                err);
}

static int run_remove(const struct args *args, struct error *err)
{
    return edit(args, &(struct edit_request){ .removed = args->rest }, err);
}

const struct command command_add = {
    .name = "add",
    .operand = "RECIPE",
    .rest = "PACKAGE",
    .rest_needs_no_dashes = true,
    .summary = "Add packages to a recipe, and lock it",
    .description =
        "A PACKAGE is a requirement, a wheel, a directory or a git URL. It replaces the recipe's "
        "own\n"
        "line on that package. Comments stay, and nothing is written unless the result solves.",
    .examples = "tfbundle add lab.json pandas 'scipy<1.11'\n"
                "tfbundle add lab.json --conda ffmpeg\n"
                "tfbundle add lab.json --override numpy==1.23.5",
    .options = { OPTION_CONDA, OPTION_OVERRIDE, OPTION_OMIT, OPTION_NO_LOCK, OPTION_FROM,
                 OPTION_CACHE, OPTION_VERBOSE },
    .run = run_add,
};

const struct command command_remove = {
    .name = "remove",
    .operand = "RECIPE",
    .rest = "PACKAGE",
    .rest_needs_no_dashes = true,
    .summary = "Remove packages from a recipe, and lock it",
    .description =
        "Removes the recipe's own lines on each PACKAGE. Comments stay, and so do the other pins.",
    .examples = "tfbundle remove lab.json pandas",
    .options = { OPTION_NO_LOCK, OPTION_FROM, OPTION_CACHE, OPTION_VERBOSE },
    .run = run_remove,
};
