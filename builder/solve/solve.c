#include "solve/solve.h"

#include "base/url.h"
#include "common/versions.h"
#include "packaging/pypi.h"
#include "recipe/stacks.h"
#include "solve/solver_settings.h"

enum {
    STEERING_ROUNDS = 6
};

bool solve_omits(const struct solve *solve, const char *name)
{
    LIST_EACH (pair, &solve->recipe->omit) {
        if (text_equal(pypi_project(solve->arena, pair->key), pypi_project(solve->arena, name)))
            return true;
    }
    return false;
}

static int compare_files(const void *left, const void *right)
{
    const struct locked_package *a = left, *b = right;
    return a->kind != b->kind ? (int)(a->kind - b->kind) : strcmp(a->name, b->name);
}

/* `fetch` and `--from` keep all files in one flat folder. */
static int check_file_names(struct arena *arena, const struct locked_packages *files,
                            struct error *err)
{
    struct map seen = { 0 };
    LIST_EACH (package, files) {
        const struct locked_package *other = map_get(&seen, package->file);
        if (other)
            return error_set(err,
                             "%s and %s both come as a file named '%s'; keep one, or rename it",
                             other->name, package->name, package->file);
        map_put(arena, &seen, package->file, package);
    }
    return 0;
}

static int solve_conda_half(struct solve *solve, const struct texts *steering, struct error *err)
{
    solve->lock->packages = (struct locked_packages){ 0 };
    return solve->recipe->conda.count ? solve_conda(solve, steering, &solve->lock->packages, err)
                                      : 0;
}

/* Adds a limit for each project on whose release conda and uv disagree, or only for those that a
 * `complaint` names. Returns true if any limit is new. */
static bool steer(const struct solve *solve, const struct locked_packages *pins,
                  const char *complaint, struct texts *steering)
{
    struct arena *arena = solve->arena;
    size_t before = steering->count;
    LIST_EACH (package, &solve->shared) {
        const struct locked_package *pin =
            lock_find(&(struct lock){ .packages = *pins }, solve_project_of(arena, package));
        if (!pin || (complaint && !strstr(complaint, arena_format(arena, "%s==", pin->name))))
            continue;
        /* A bound leaves room for a release that conda-forge skipped. */
        bool too_new = version_compare(package->version, pin->version) > 0;
        const char *limit =
            arena_format(arena, "%s %s%d.%d%s", package->name,
                         too_new ? "<" : ">=", version_part(pin->version, 0),
                         version_part(pin->version, 1) + too_new, too_new ? ".0a0" : "");
        if (!version_range_holds((struct version_range){ pin->version, pin->version },
                                 package->version) &&
            !texts_have(steering, limit))
            LIST_ADD(arena, steering, limit);
    }
    return steering->count > before;
}

/* conda goes first and knows nothing of the wheels, so it may choose a numpy that the framework
 * refuses. It is then asked again, for the releases that uv would choose by itself. */
static int solve_both_halves(struct solve *solve, struct locked_packages *pins, struct error *err)
{
    struct texts steering = { 0 };
    for (int round = 0;; round++) {
        if (solve_conda_half(solve, &steering, err) < 0)
            return -1;
        if (solve->recipe->pip.count + solve->projects.count == 0)
            return 0;
        int result = solve_pypi(solve, true, pins, err);
        const char *complaint = result < 0 ? arena_copy(solve->arena, err->message) : NULL;
        struct locked_packages alone = { 0 };
        if (round == STEERING_ROUNDS || interrupt_signal() ||
            (result < 0 &&
             (solve->supplied.count == 0 || solve_pypi(solve, false, &alone, err) < 0)))
            return result;
        if (!steer(solve, complaint ? &alone : pins, complaint, &steering))
            return result;
        log_line("Asking micromamba for what the wheels need: %s",
                 texts_join(solve->arena, &steering, ", "));
    }
}

static int solve_files(struct solve *solve, struct error *err)
{
    struct locked_packages pins = { 0 }, *files = &solve->lock->packages;
    if (solve_both_halves(solve, &pins, err) < 0)
        return -1;
    LIST_EXTEND(solve->arena, files, &pins);
    LIST_EXTEND(solve->arena, files, &solve->direct);
    /* The stack is checked before gigabytes are downloaded. */
    if (solve_check_stack(solve->recipe, solve->lock, err) < 0 ||
        solve_pin_files(solve, &pins, err) < 0)
        return -1;
    list_sort(&files->untyped, compare_files);
    return check_file_names(solve->arena, files, err);
}

int solve_recipe(struct solve *solve, struct error *err)
{
    solve->lock = arena_alloc(solve->arena, sizeof(struct lock));
    solve->lock->recipe_sha256 = recipe_digest(solve->arena, solve->recipe);
    solve->lock->glibc = solve->recipe->glibc;
    solver_settings_mention_unused(solve);
    if (solve_files(solve, err) < 0)
        return error_set(err, "%s", url_redact(solve->arena, err->message));
    return 0;
}
