#include "workflows/lock.h"
#include "commands/table.h"

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct run_options options = args_run_options(args);
    struct lock_request request = { args_has(args, OPTION_UPGRADE),
                                    args_has(args, OPTION_LEAVE_UNPINNED),
                                    .upgrade_packages = args->values[OPTION_UPGRADE_PACKAGE] };
    struct recipe *recipe = NULL;
    struct lock_result result;
    if (recipe_load(arena, args->operand, &recipe, err) < 0 ||
        lock_run(&options, &request, recipe, &result, err) < 0)
        return -1;
    const struct lock *lock = result.lock;
    const struct recipe_file *unpinned = lock_unpinned(lock, recipe);
    args_print(args, "%sLocked %s, %s, in %s\n", lock_describe_result(arena, recipe, &result),
               text_count(lock->packages.count, "file").text, lock_size_text(arena, lock),
               lock_path(arena, recipe));
    if (unpinned)
        args_print(args, "%s is not pinned yet.\n", recipe_file_name(arena, unpinned));
    args_print(args, "Next:\n  tfbundle %s %s\n", unpinned ? "lock" : "build", recipe->argument);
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
    .summary = "Choose and pin every file of a recipe",
    .description =
        "Writes NAME.lock.json beside the recipe, and shows what changed. The pins of the last "
        "lock,\n"
        "or of the recipe that it extends, move only if they must. It calls micromamba, uv and "
        "pip,\n"
        "and fetches pinned copies where the host has none. A built-in recipe is first copied to\n"
        "./NAME.json.",
    .examples = "tfbundle lock lab.json\n"
                "tfbundle lock lab.json --upgrade-package pandas\n"
                "tfbundle lock tf-0.11-cuda8 --from ~/Downloads",
    .options = { OPTION_UPGRADE, OPTION_UPGRADE_PACKAGE, OPTION_FROM, OPTION_LEAVE_UNPINNED,
                 OPTION_CACHE, OPTION_VERBOSE },
    .run = run,
};
