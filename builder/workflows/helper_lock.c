#include "workflows/helper_lock.h"

#include "workflows/lock.h"

static bool read_kept(struct arena *arena, const char *path, const struct recipe *recipe,
                      struct lock **lock)
{
    struct json *document = NULL;
    return json_read_file(arena, path, LOCK_LIMIT_BYTES, &document, IGNORE_ERROR) == 0 &&
           lock_parse(arena, path, document, lock, IGNORE_ERROR) == 0 &&
           text_equal((*lock)->recipe_sha256, recipe_digest(arena, recipe)) &&
           platform_stored((*lock)->platform) == recipe->platform;
}

static int write_into(struct arena *arena, const char *folder, const char *name,
                      const struct lock *lock, struct error *err)
{
    if (folder_create(folder, err) < 0)
        return -1;
    return lock_write_text(arena, arena_format(arena, "%s/%s", folder, name),
                           json_print(arena, lock_to_json(arena, lock)), err);
}

static int find_or_solve(struct solving *solving, const struct recipe *recipe, const char *name,
                         struct lock **lock, struct error *err)
{
    const struct run_options *options = solving->options;
    struct arena *arena = options->arena;
    struct lock_result result;
    if (options->from &&
        read_kept(arena, arena_format(arena, "%s/%s", options->from, name), recipe, lock))
        return 0;
    if (solving_open_solver_folder(solving, err) < 0)
        return -1;
    const char *folder = solving->shared.solver_folder;
    if (read_kept(arena, arena_format(arena, "%s/%s", folder, name), recipe, lock))
        return 0;
    if (options->offline)
        return error_set(
            err,
            "'%s' is not locked for %s yet, and --offline forbids that. On a connected "
            "machine, run 'tfbundle fetch %s --platform %s -o DIR'; then add --from DIR",
            recipe->name, recipe->platform->title, recipe->name, recipe->platform->machine);
    if (lock_solve(solving, &(struct lock_request){ 0 }, recipe, &result, err) < 0)
        return -1;
    *lock = (struct lock *)result.lock;
    return write_into(arena, folder, name, *lock, err);
}

int helper_lock_load(const struct run_options *options, struct recipe *recipe, const char *output,
                     struct lock **lock, struct error *err)
{
    struct arena *arena = options->arena;
    if (recipe_builtin_file(arena, arena_format(arena, "recipes/%s.lock.json", recipe->name),
                            recipe->platform)
            .data)
        return lock_load(arena, recipe, lock, err);
    const char *name =
        arena_format(arena, "%s-%s.lock.json", recipe->name, recipe->platform->machine);
    auto_solving struct solving solving;
    solving_start(&solving, options);
    if (find_or_solve(&solving, recipe, name, lock, err) < 0)
        return -1;
    return output ? write_into(arena, output, name, *lock, err) : 0;
}
