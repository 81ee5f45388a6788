#include "workflows/lock.h"

#include "base/embedded.h"
#include "bundle/destination.h"
#include "bundle/output.h"
#include "packaging/pypi.h"
#include "solve/own_projects.h"
#include "workflows/advice.h"

/* An unreadable lock is no obstacle: locking is how it is repaired. */
static struct lock *load_or_warn(struct arena *arena, const struct recipe *recipe)
{
    auto_error struct error problem = { 0 };
    struct lock *lock = NULL;
    if (lock_load_any(arena, recipe, &lock, &problem) == 0)
        return lock;
    log_warning("%s; its pins are not kept", problem.message);
    return NULL;
}

/* Returns the recipe's own lock, or else that of the nearest recipe that it extends. */
static struct lock *find_basis(struct solve *solve, const struct recipe **owner)
{
    struct arena *arena = solve->arena;
    const struct recipes *ancestors = &solve->recipe->ancestors;
    struct lock *basis = NULL;
    for (size_t i = 0; i <= ancestors->count; i++) {
        const struct recipe *recipe = i ? ancestors->items[i - 1] : solve->recipe;
        struct lock *lock = load_or_warn(arena, recipe);
        if (lock)
            LIST_ADD(arena, &solve->earlier, lock);
        if (lock && !basis) {
            basis = lock;
            *owner = recipe;
        }
    }
    struct texts names = recipe_builtin_names(arena);
    LIST_EACH (name, &names) {
        struct lock *lock = load_or_warn(arena, &(struct recipe){ .name = name });
        if (lock)
            LIST_ADD(arena, &solve->built_in, lock);
    }
    LIST_EXTEND(arena, &solve->earlier, &solve->built_in);
    return basis;
}

/* A new copy of a downloaded file is trusted only when that file is named. */
static int choose_kept(const struct lock_request *request, const struct lock *basis,
                       struct solve *solve, struct error *err)
{
    struct arena *arena = solve->arena;
    const struct texts *typed = &request->upgrade_packages;
    struct texts named = { 0 }, locked = { 0 };
    if (basis && !request->upgrade)
        solve->kept_tools = *basis;
    LIST_EACH (value, typed) {
        if (!text_is_word(value, "._-"))
            return error_usage(err,
                               "--upgrade-package takes one name; a version goes into the recipe");
        LIST_ADD(arena, &named, pypi_project(arena, value));
    }
    for (size_t i = 0; basis && i < basis->packages.count; i++) {
        struct locked_package *package = basis->packages.items[i];
        const char *project = pypi_project(arena, package->name);
        LIST_ADD(arena, &locked, project);
        if (!texts_have(&named, project) &&
            (!request->upgrade || (locked_package_is_direct(package) && !package->commit)))
            LIST_ADD(arena, &solve->kept, package);
    }
    for (size_t i = 0; i < named.count; i++) {
        if (!texts_have(&locked, named.items[i]))
            return error_set(err,
                             "--upgrade-package: the lock holds no '%s'%s; to add a package, "
                             "name it in the recipe",
                             typed->items[i], text_suggest(arena, named.items[i], &locked));
    }
    return 0;
}

static bool is_still_right(const struct lock_request *request, const struct solve *solve,
                           const struct lock *lock)
{
    if (request->upgrade || request->upgrade_packages.count ||
        !text_equal(lock->recipe_sha256, recipe_digest(solve->arena, solve->recipe)))
        return false;
    struct lock_changes changes =
        lock_changes(solve->arena, lock, &(struct lock){ .packages = solve->direct });
    LIST_EACH (change, &changes) {
        if (change->new && !locked_package_is_project(change->new))
            return false;
    }
    return true;
}

static int solve_in_scratch(struct solving *solving, const struct lock_request *request,
                            struct solve *solve, struct lock *own_lock, struct error *err)
{
    const struct recipe *recipe = solve->recipe;
    if (solve_direct_packages(solve, err) < 0)
        return -1;
    int is_right = own_lock && is_still_right(request, solve, own_lock);
    if (is_right && (is_right = own_projects_are_locked(solve, own_lock, err)) < 0)
        return -1;
    if (is_right) {
        solve->lock = own_lock;
        return solve_check_stack(recipe, own_lock, err);
    }
    if (solve->offline && recipe->conda.count + recipe->pip.count + recipe->compilers > 0)
        return error_set(
            err, "%s has to be solved, which --offline forbids; lock it on a connected machine",
            recipe->argument);
    if (solve_direct_projects(solve, err) < 0)
        return -1;
    bool needs_uv = recipe->pip.count + solve->projects.count > 0;
    LIST_EACH (package, &solve->direct)
        needs_uv |= locked_package_is_made(package);
    return solving_run(solving, solve, needs_uv, err);
}

int lock_solve(struct solving *solving, const struct lock_request *request,
               const struct recipe *recipe, struct lock_result *out, struct error *err)
{
    struct arena *arena = solving->options->arena;
    *out = (struct lock_result){ 0 };
    if (solving_open(solving, err) < 0)
        return -1;
    struct solve *solve = out->solve = arena_duplicate(arena, &solving->shared, sizeof(*solve));
    solve->recipe = recipe;
    solve->leave_unpinned = request->leave_unpinned;
    solve->is_trial = request->is_trial;
    const struct recipe *owner = NULL;
    struct lock *basis = find_basis(solve, &owner);
    if ((owner == recipe && lock_check_platform(basis, recipe, err) < 0) ||
        choose_kept(request, basis, solve, err) < 0 ||
        solve_in_scratch(solving, request, solve, owner == recipe ? basis : NULL, err) < 0)
        return -1;
    const struct framework *framework = lock_framework(solve->lock).framework;
    if (!request->is_trial && recipe->framework && framework != framework_named(recipe->framework))
        return error_set(err,
                         "the recipe's \"framework\" is %s, but nothing installs that; add it "
                         "under \"pip\", or remove the key",
                         recipe->framework);
    *out = (struct lock_result){ solve->lock, owner ? owner->name : NULL,
                                 .unchanged = solve->lock == basis };
    if (basis && !request->is_trial)
        out->changes = lock_changes(arena, basis, solve->lock);
    return 0;
}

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
    auto_error struct error ignored = { 0 };
    struct json *document = NULL;
    struct lock *lock = NULL;
    return json_parse(arena, "", bytes_of_text(old), &document, &ignored) == 0 &&
           lock_parse(arena, "lock", document, &lock, &ignored) == 0 &&
           text_equal(without_spaces(arena, old),
                      without_spaces(arena, json_print_compact(arena, document)));
}

int lock_write(struct arena *arena, const struct recipe *recipe, const struct lock *lock,
               struct error *err)
{
    struct json *document = NULL;
    struct lock *checked = NULL;
    const char *text = json_print(arena, lock_to_json(arena, lock));
    struct bytes content = { text, strlen(text) };
    /* The solvers' output goes into the lock, so this checks that it can be read back. */
    if (json_parse(arena, "the new lock", content, &document, err) < 0 ||
        lock_parse(arena, "the new lock", document, &checked, err) < 0)
        return -1;
    return output_write(&(struct output){ lock_path(arena, recipe), text, OUTPUT_SET_ASIDE,
                                          .is_ours = is_own_lock },
                        err);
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
    if (recipe_is_a_bundles(recipe))
        return error_set(err,
                         "a bundle is never edited. To lock a recipe of your own from it:\n  "
                         "tfbundle new NAME --like %s\n  tfbundle lock NAME.json",
                         recipe->argument);

    auto_solving struct solving solving;
    solving_start(&solving, options);
    if (lock_solve(&solving, request, recipe, result, err) < 0) {
        if (result->solve)
            advice_for_recipe(result->solve, err);
        return -1;
    }
    if (copy) {
        struct bytes content = embedded_find(arena_format(arena, "recipes/%s.json", recipe->name));
        recipe->path = recipe->argument = copy;
        if (output_write(&(struct output){ copy, content.data, .otherwise = OUTPUT_REFUSE }, err) <
            0)
            return -1;
    }
    return copy || !result->unchanged ? lock_write(arena, recipe, result->lock, err) : 0;
}
