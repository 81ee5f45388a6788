#include "workflows/lock.h"
#include "commands/operands.h"
#include "commands/plan_options.h"
#include "commands/table.h"

static int lock_checkout(const struct args *args, struct checkout *checkout, struct error *err)
{
    struct update_request request;
    struct update_result result;
    if (operand_read_update(args, &request, err) < 0)
        return -1;
    request.stops_at_lock = request.change.follows_imports = true;
    if (operand_update(args, checkout, &request, &result, err) < 0)
        return -1;
    const struct plan *plan = &result.locked.plan;
    args_print(args, "%s%s\n", result.locked.is_written ? "" : "The lock is up to date: ",
               plan->recipe->summary ? plan->recipe->summary : plan->recipe->name);
    plan_options_report(args, plan);
    json_add_text(args->result, "path", checkout_path(checkout, CHECKOUT_LOCK));
    return 0;
}

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct run_options options = args_run_options(args);
    struct lock_request request = { args_has(args, OPTION_UPGRADE),
                                    args_has(args, OPTION_LEAVE_UNPINNED),
                                    .upgrade_packages = args->values[OPTION_UPGRADE_PACKAGE] };
    struct recipe *recipe = NULL;
    struct lock_result result;
    struct checkout checkout;
    int found = operand_checkout(args, args->operand, &checkout, err);
    if (found != 0)
        return found < 0 ? -1 : lock_checkout(args, &checkout, err);
    if (plan_options_are_given(args))
        return error_usage(err,
                           "the options that choose a stack need a project with a " CHECKOUT_FILE);
    if (operand_recipe(args, args->operand, &recipe, err) < 0 ||
        (args_has(args, OPTION_PLATFORM) && !recipe->names_platform &&
         operand_platform(args, &recipe->platform, err) < 0) ||
        operand_check_platform(args, recipe, err) < 0 ||
        lock_run(&options, &request, recipe, &result, err) < 0)
        return -1;
    const struct lock *lock = result.lock;
    const char *platform = platform_to_store(recipe->platform);
    const struct recipe_file *unpinned = lock_unpinned(lock, recipe);
    args_print(args, "%s%s %s%s%s, %s, in %s\n", lock_describe_result(arena, recipe, &result),
               options.is_dry_run ? "Would lock" : "Locked",
               text_count(lock->packages.count, "file").text, platform ? " for " : "",
               platform ? platform : "", lock_size_text(arena, lock), lock_path(arena, recipe));
    if (unpinned)
        args_print(args, "%s is not pinned yet.\n", recipe_file_name(arena, unpinned));
    if (!options.is_dry_run)
        args_print(args, "Next:\n  tfbundle %s %s\n", unpinned ? "lock" : "build",
                   recipe->argument);
    json_add_text(args->result, "path", lock_path(arena, recipe));
    json_add_count(args->result, "size", lock_size_bytes(lock));
    json_add_count(args->result, "files", lock->packages.count);
    json_add_text(args->result, "basis", result.basis);
    lock_changes_add_json(args->result, &result.changes);
    return 0;
}

const struct command command_lock = {
    .name = "lock",
    .operand = "RECIPE",
    .operand_is_optional = true,
    .summary = "Choose and pin every file of a project or a recipe",
    .description =
        "Writes NAME.lock.json beside the recipe, and shows what changed. The pins of the last "
        "lock, or of the recipe that it extends, move only if they must. It calls micromamba, uv "
        "and pip, and fetches pinned copies where the host has none. A built-in recipe is first "
        "copied to ./NAME.json. In a project with a tfbundle.json, it also follows new imports, "
        "and takes the options that choose a stack.",
    .examples = "tfbundle lock --gpu H100\n"
                "tfbundle lock lab.json\n"
                "tfbundle lock lab.json --platform aarch64\n"
                "tfbundle lock lab.json --upgrade-package pandas\n"
                "tfbundle lock tf-0.11-cuda8 --from ~/Downloads",
    .options = { OPTION_UPGRADE, OPTION_UPGRADE_PACKAGE, OPTION_FROM, OPTION_LEAVE_UNPINNED,
                 PLAN_OPTIONS, OPTION_CACHE, OPTION_DRY_RUN, OPTION_VERBOSE },
    .run = run,
};
