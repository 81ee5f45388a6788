/* A solve starts from an earlier lock, whose pins it keeps or which may be right as it is. */
#include "packaging/names_table.h"
#include "packaging/pypi.h"
#include "recipe/lock_merge.h"
#include "solve/own_projects.h"
#include "workflows/lock.h"

/* An unreadable lock is no obstacle: locking is how it is repaired. */
static struct lock *load_or_warn(struct arena *arena, const struct recipe *recipe)
{
    auto_error struct error problem = { 0 };
    struct lock *lock = NULL;
    if (lock_load_any(arena, recipe, &lock, &problem) == 0)
        return lock;
    lock = lock_merge_sides(arena, recipe);
    if (!lock)
        log_warning("%s; its pins are not kept", problem.message);
    return lock;
}

/* Another platform's lock holds no file that could be kept. */
static struct lock *load_for(const struct solve *solve, struct recipe owner)
{
    owner.platform = solve->recipe->platform;
    struct lock *lock = load_or_warn(solve->arena, &owner);
    return lock && platform_stored(lock->platform) == owner.platform ? lock : NULL;
}

/* Returns the recipe's own lock, or else that of the nearest recipe that it extends. */
static struct lock *find_basis(struct solve *solve, const struct recipe **owner)
{
    struct arena *arena = solve->arena;
    const struct recipes *ancestors = &solve->recipe->ancestors;
    struct lock *basis = NULL;
    for (size_t i = 0; i <= ancestors->count; i++) {
        const struct recipe *recipe = i ? ancestors->items[i - 1] : solve->recipe;
        struct lock *lock = load_for(solve, *recipe);
        if (lock)
            LIST_ADD(arena, &solve->earlier, lock);
        if (lock && !basis) {
            basis = lock;
            *owner = recipe;
        }
    }
    struct texts names = recipe_builtin_names(arena);
    LIST_EACH (name, &names) {
        struct lock *lock = load_for(solve, (struct recipe){ .name = name });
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
    if (solve->recipe->as_of) {
        LIST_EXTEND(arena, &solve->undated, &named);
        if (basis)
            LIST_EXTEND(arena, &solve->undated, &basis->undated);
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

/* No solver sees what this leaves out. "optional" can leave a wheel's library to the site. */
static const char *digest_for_solvers(struct arena *arena, struct recipe recipe)
{
    struct pairs optional = recipe.optional;
    recipe.summary = recipe.asked = recipe.smoke = NULL;
    recipe.opens = recipe.global = recipe.exclude = recipe.expose = (struct texts){ 0 };
    recipe.optional = (struct pairs){ 0 };
    LIST_EACH (pair, &optional) {
        JSON_EACH (row, json_get(names_table_load(), "links")) {
            if (strstr(pair->key, arena_format(arena, "/%s/", json_key(row))))
                LIST_ADD(arena, &recipe.optional, pair);
        }
    }
    return recipe_digest(arena, &recipe);
}

static bool has_right_files(const struct lock_request *request, const struct solve *solve,
                            const struct lock *lock)
{
    struct arena *arena = solve->arena;
    bool asks_the_same = text_equal(lock->recipe_sha256, recipe_digest(arena, solve->recipe)) ||
                         (lock->recipe && text_equal(digest_for_solvers(arena, *lock->recipe),
                                                     digest_for_solvers(arena, *solve->recipe)));
    if (request->upgrade || request->upgrade_packages.count || !asks_the_same)
        return false;
    struct lock_changes changes =
        lock_changes(solve->arena, lock, &(struct lock){ .packages = solve->direct });
    LIST_EACH (change, &changes) {
        if (change->new && !locked_package_is_project(change->new))
            return false;
    }
    return true;
}

int lock_begin(struct solving *solving, const struct lock_request *request,
               const struct recipe *recipe, struct lock_result *out, struct error *err)
{
    *out = (struct lock_result){ 0 };
    if (solving_open(solving, err) < 0)
        return -1;
    struct solve *solve = out->solve =
        arena_duplicate(solving->options->arena, &solving->shared, sizeof(*solve));
    solve->recipe = recipe;
    solve->leave_unpinned = request->leave_unpinned;
    solve->is_trial = request->is_trial;
    const struct recipe *owner = NULL;
    struct lock *basis = out->basis_lock = find_basis(solve, &owner);
    out->basis = owner ? owner->name : NULL;
    bool is_own = owner && owner == recipe;
    if (choose_kept(request, basis, solve, err) < 0 || solve_direct_packages(solve, err) < 0)
        return -1;
    int is_right = is_own && has_right_files(request, solve, basis);
    if (is_right && (is_right = own_projects_are_locked(solve, basis, err)) < 0)
        return -1;
    if (is_right) {
        const struct lock *fresh = lock_new(solve->arena, recipe);
        out->keeps_files = true;
        out->unchanged = text_equal(basis->recipe_sha256, fresh->recipe_sha256);
        solve->lock = arena_duplicate(solve->arena, basis, sizeof(*basis));
        if (!out->unchanged) {
            solve->lock->recipe = recipe;
            solve->lock->recipe_sha256 = fresh->recipe_sha256;
            solve->lock->own_sha256 = fresh->own_sha256;
        }
        return solve_check_stack(recipe, basis, err);
    }
    if (solve->offline && recipe->conda.count + recipe->pip.count + recipe->compilers > 0)
        return error_set(
            err, "%s has to be solved, which --offline forbids; lock it on a connected machine",
            recipe->argument);
    return solve_direct_projects(solve, err);
}

int lock_end(struct lock_result *out, struct error *err)
{
    const struct solve *solve = out->solve;
    const char *framework = solve->recipe->framework;
    out->lock = solve->lock;
    if (solve->is_trial)
        return 0;
    if (framework && lock_framework(out->lock).framework != framework_named(framework))
        return error_set(err,
                         "the recipe's \"framework\" is %s, but nothing installs that; add it "
                         "under \"pip\", or remove the key",
                         framework);
    if (out->basis_lock)
        out->changes = lock_changes(solve->arena, out->basis_lock, out->lock);
    return 0;
}
