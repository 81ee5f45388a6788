#include <stdio.h>

#include "base/embedded.h"
#include "base/file.h"
#include "workflows/lock.h"

/* A built-in recipe cannot be changed, so it is copied into the working directory. */
static int copy_builtin(struct arena *arena, struct recipe *recipe, const char *path,
                        struct error *err)
{
    struct bytes content = embedded_find(arena_format(arena, "recipes/%s.json", recipe->name));
    recipe->path = recipe->argument = path;
    return file_replace(path, stream_of_bytes(&content), err);
}

static void print_result(const struct args *args, const struct recipe *recipe,
                         const struct locking *locking)
{
    struct arena *arena = args->arena;
    const struct lock *lock = locking->lock;
    const struct recipe_file *unpinned = lock_unpinned(lock, recipe);
    if (!args_has(args, OPTION_JSON)) {
        printf("%sLocked %zu files, %s, in %s\n", locking_describe(arena, recipe, locking),
               lock->packages.count, lock_size_text(arena, lock), lock_path(arena, recipe));
        if (unpinned)
            printf("%s is not pinned yet.\n", recipe_file_name(arena, unpinned));
        printf("Next:\n  tfbundle %s %s\n", unpinned ? "lock" : "build", recipe->argument);
        return;
    }
    struct json *result = json_new(arena);
    json_add_bool(result, "ok", true);
    json_add_text(result, "path", lock_path(arena, recipe));
    json_add_count(result, "size", lock_size_bytes(lock));
    json_add_count(result, "files", lock->packages.count);
    json_add_text(result, "basis", locking->basis);
    lock_changes_add_json(result, &locking->changes);
    args_print_json(args, result);
}

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct recipe *recipe = NULL;
    struct locking locking;
    if (recipe_load(arena, args->operand, &recipe, err) < 0)
        return -1;
    const char *copy = recipe->path ? NULL : arena_format(arena, "./%s.json", recipe->name);
    if (copy && file_exists(copy))
        return error_set(err, "'%s' exists already; to lock that file, run: tfbundle lock %s", copy,
                         copy);
    if (locking_solve(args, recipe, &locking, err) < 0 ||
        (copy && copy_builtin(arena, recipe, copy, err) < 0) ||
        ((copy || !locking.unchanged) && locking_write(arena, recipe, locking.lock, err) < 0))
        return -1;
    print_result(args, recipe, &locking);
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
                 OPTION_CACHE },
    .run = run,
};
