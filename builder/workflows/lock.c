#include "workflows/lock.h"

#include "bundle/destination.h"
#include "bundle/output.h"

static const char *without_spaces(struct arena *arena, const char *text)
{
    struct texts words = texts_split(arena, text, " \t\r\n");
    return texts_join(arena, &words, "");
}

/* A lock is ours if writing it again would lose nothing, such as a comment or a merge conflict. */
static bool is_own_lock(const char *old, const void *context)
{
    (void)context;
    auto_arena struct arena *arena = arena_new();
    struct json *document = NULL;
    struct lock *lock = NULL;
    return json_parse(arena, "", bytes_of_text(old), &document, IGNORE_ERROR) == 0 &&
           lock_parse(arena, "lock", document, &lock, IGNORE_ERROR) == 0 &&
           text_equal(without_spaces(arena, old),
                      without_spaces(arena, json_print_compact(arena, document)));
}

int lock_write_text(struct arena *arena, const char *path, const char *text, struct error *err)
{
    struct json *document = NULL;
    struct lock *checked = NULL;
    /* The solvers' output goes into the lock, so this checks that it can be read back. */
    if (json_parse(arena, "the new lock", bytes_of_text(text), &document, err) < 0 ||
        lock_parse(arena, "the new lock", document, &checked, err) < 0)
        return -1;
    return output_write(&(struct output){ path, text, OUTPUT_SET_ASIDE, .is_ours = is_own_lock },
                        err);
}

int lock_write(struct arena *arena, const struct recipe *recipe, const struct lock *lock,
               struct error *err)
{
    return lock_write_text(arena, lock_path(arena, recipe),
                           json_print(arena, lock_to_json(arena, lock)), err);
}

const char *lock_describe_result(struct arena *arena, const struct recipe *recipe,
                                 const struct lock_result *result)
{
    if (!result->basis)
        return "";
    const char *basis = text_equal(result->basis, recipe->name) ? "the last lock" : result->basis;
    if (result->changes.count == 0)
        return arena_format(arena, "No file differs from %s.\n", basis);
    return arena_format(arena, "Changes from %s:\n%s", basis,
                        lock_changes_text(arena, &result->changes));
}

int lock_run(const struct run_options *options, const struct lock_request *request,
             struct recipe *recipe, struct lock_result *result, struct error *err)
{
    struct arena *arena = options->arena;
    const char *copy = recipe->path ? NULL : arena_format(arena, "./%s.json", recipe->name);
    if (copy && file_exists(copy))
        return error_set(err, "'%s' exists already; to lock that file, run: tfbundle lock %s", copy,
                         copy);
    if (destination_check_unshipped(lock_path(arena, recipe), err) < 0)
        return -1;
    if (recipe_is_inside_bundle(recipe))
        return error_set(err,
                         "a bundle is never edited. To lock a recipe of your own from it:\n  "
                         "tfbundle new NAME --like %s\n  tfbundle lock NAME.json",
                         recipe->argument);

    auto_solving struct solving solving;
    solving_start(&solving, options);
    if (lock_solve(&solving, request, recipe, result, err) < 0)
        return -1;
    if (options->is_dry_run)
        return 0;
    if (copy) {
        struct bytes content = recipe_builtin_file(
            arena, arena_format(arena, "recipes/%s.json", recipe->name), recipe->platform);
        recipe->path = recipe->argument = copy;
        if (output_write(&(struct output){ copy, content.data, .otherwise = OUTPUT_REFUSE }, err) <
            0)
            return -1;
    }
    return copy || !result->unchanged ? lock_write(arena, recipe, result->lock, err) : 0;
}
