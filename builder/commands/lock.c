#include <stdio.h>
#include <string.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/path.h"
#include "commands/command.h"
#include "fetch/store.h"
#include "publish/workspace.h"
#include "solve/solve.h"

/* An unreadable lock is no obstacle: this command is how it is mended. */
static void remember_lock(struct solve *solve, const struct recipe *recipe)
{
    auto_error struct error ignored = { 0 };
    struct lock *lock = NULL;
    if (lock_load_any(solve->arena, recipe, &lock, &ignored) == 0 && lock)
        list_add(solve->arena, &solve->earlier, lock);
}

static void remember_locks(struct solve *solve)
{
    remember_lock(solve, solve->recipe);
    struct list names = recipe_builtin_names(solve->arena);
    for (size_t i = 0; i < names.count; i++)
        remember_lock(solve, &(struct recipe){ .name = names.items[i] });
}

/* A built-in recipe cannot be changed, so it is copied into the working directory. */
static int copy_builtin(struct arena *arena, struct recipe *recipe, struct error *err)
{
    const char *path = arena_format(arena, "./%s.json", recipe->name);
    struct bytes content = embedded_find(arena_format(arena, "recipes/%s.json", recipe->name));
    if (file_exists(path))
        return error_set(err, "'%s' exists already; to lock that file, run: tfbundle lock %s", path,
                         path);
    recipe->path = recipe->argument = path;
    return file_replace(path, stream_of_bytes(&content), err);
}

static int write_lock(struct solve *solve, struct error *err)
{
    struct arena *arena = solve->arena;
    struct json *document = NULL;
    struct lock *checked = NULL;
    const char *text = json_print(arena, lock_to_json(arena, solve->lock));
    struct bytes content = { text, strlen(text) };
    /* The solvers' words are not trusted to make a lock that can be read back. */
    if (json_parse(arena, "the new lock", content, &document, err) < 0 ||
        lock_parse(arena, "the new lock", document, &checked, err) < 0)
        return -1;
    return file_replace(lock_path(arena, solve->recipe), stream_of_bytes(&content), err);
}

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct recipe *recipe = NULL;
    struct solve solve = { .arena = arena };
    if (recipe_load(arena, args->operand, &recipe, err) < 0 ||
        sources_load(arena, &solve.sources, err) < 0 ||
        store_locate(arena, args_value(args, OPTION_CACHE), &solve.store, err) < 0 ||
        (!recipe->path && copy_builtin(arena, recipe, err) < 0))
        return -1;
    solve.recipe = recipe;
    remember_locks(&solve);

    struct workspace workspace;
    const char *beside = arena_format(arena, "%s/lock", solve.store);
    workspace_recover(arena, beside);
    if (workspace_create(arena, beside, &workspace, err) < 0)
        return error_add_line(err, "Choose another store with --cache DIR.");
    solve.scratch = workspace.scratch;
    int solved = solve_recipe(&solve, err);
    workspace_discard(&workspace);
    if (solved < 0 || write_lock(&solve, err) < 0)
        return -1;

    if (!args_has(args, OPTION_JSON)) {
        printf("Locked %zu files, %s, in %s\nNext:\n  tfbundle build %s\n", solve.lock->files.count,
               lock_size_text(arena, solve.lock), lock_path(arena, recipe), recipe->argument);
        return 0;
    }
    struct json *result = json_new(arena);
    json_add_bool(result, "ok", true);
    json_add_text(result, "path", lock_path(arena, recipe));
    json_add_count(result, "size", lock_size_bytes(solve.lock));
    json_add_count(result, "files", solve.lock->files.count);
    args_print_json(args, result);
    return 0;
}

const struct command command_lock = {
    .name = "lock",
    .operand = "RECIPE",
    .summary = "Choose and pin every file of a recipe",
    .description =
        "Writes NAME.lock.json beside the recipe. It calls micromamba, uv and pip, for the "
        "recipe's\n"
        "target and not for this machine. A built-in recipe is first copied to ./NAME.json.",
    .examples = "tfbundle lock lab.json\n"
                "tfbundle lock lab.json --cache /scratch/tfbundle",
    .options = { OPTION_CACHE },
    .run = run,
};
