#include "solve/solve.h"

#include "common/versions.h"
#include "packaging/pypi.h"
#include "recipe/stacks.h"
#include "solve/adjust.h"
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

bool solve_names(const struct solve *solve, const struct texts *lines, const char *project)
{
    auto_arena struct arena *arena = arena_new();
    const char *wanted = pypi_project(solve->arena, project);
    LIST_EACH (line, lines) {
        if (text_equal(pypi_project(arena, line), wanted))
            return true;
    }
    return false;
}

bool solve_is_named(const struct solve *solve, const char *project)
{
    LIST_EACH (own, &solve->projects) {
        if (text_equal(own->key, project))
            return true;
    }
    return solve_names(solve, &solve->recipe->pip, project) || texts_have(&solve->sources, project);
}

bool solve_supplies(const struct solve *solve, const char *project)
{
    LIST_EACH (package, &solve->supplied) {
        if (text_equal(solve_project_of(solve->arena, package), project))
            return true;
    }
    return false;
}

void solve_note(struct solve *solve, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    LIST_ADD(solve->arena, &solve->notes,
             arena_adopt(solve->arena, text_vformat(format, values), free));
    va_end(values);
}

static int compare_files(const void *left, const void *right)
{
    const struct locked_package *a = left, *b = right;
    int order = a->kind != b->kind ? (int)(a->kind - b->kind) : strcmp(a->name, b->name);
    return order ? order : strcmp(a->file, b->file);
}

void solve_sort_files(struct locked_packages *files)
{
    list_sort(&files->untyped, compare_files);
}

/* `fetch` and `--from` keep all files in one flat directory. */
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

static int solve_conda_half(struct solve *solve, struct error *err)
{
    struct locked_packages *files = &solve->lock->packages;
    *files = (struct locked_packages){ 0 };
    return solve->recipe->conda.count ? solve_conda(solve, &solve->steering, files, err) : 0;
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
        /* Only conda's pip needs these two, and any release of them will do for it. */
        if (text_equal(package->name, "setuptools") || text_equal(package->name, "wheel"))
            pin = complaint ? pin : NULL;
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

/* A library that nobody asked for does not stand in the way of a lock. */
static int solve_conda_again(struct solve *solve, struct error *err)
{
    for (;;) {
        auto_error struct error failure = { 0 };
        solve->complaint = (struct complaint){ 0 };
        if (solve_conda_half(solve, &failure) == 0)
            return 0;
        if (solve->complaint.kind != COMPLAINT_CONDA ||
            !solve_drop_libraries(solve, failure.message))
            return error_copy(err, &failure);
    }
}

static bool blames_conda(const struct solve *solve)
{
    LIST_EACH (project, &solve->complaint.projects) {
        if (solve_supplies(solve, project))
            return true;
    }
    return false;
}

/* conda goes first and knows nothing of the wheels, so it may choose a numpy that the framework
 * refuses. It is then asked again, for the releases that uv would choose by itself. */
static int solve_both_halves(struct solve *solve, struct locked_packages *pins, struct error *err)
{
    bool has_sources = false;
    LIST_EACH (package, &solve->direct)
        has_sources |= locked_package_is_made(package);
    for (int round = 0;; round++) {
        if (round > 0 && solve_conda_again(solve, err) < 0)
            return -1;
        if (solve->recipe->pip.count + solve->projects.count == 0 && !has_sources)
            return 0;
        if (!lock_python(solve->lock))
            return error_set(err, "the recipe has Python packages but no Python; add one to "
                                  "\"conda\", such as \"python=3.9\"");
        if (round == 0 && solve_read_sources(solve, err) < 0)
            return -1;
        solve_drop_shared(solve);
        if (round == 0 && !solve->is_trial)
            log_line("Solving the Python packages with uv");
        int result = solve_pypi(solve, true, pins, err);
        if (result == 0 && solve_add_libraries(solve, pins))
            continue;
        struct complaint cause = solve->complaint;
        const char *complaint = result < 0 ? arena_copy(solve->arena, err->message) : NULL;
        struct locked_packages alone = { 0 };
        auto_error struct error also = { 0 };
        bool is_last = round >= STEERING_ROUNDS || interrupt_signal() ||
                       (result < 0 && (cause.kind != COMPLAINT_PYPI || !blames_conda(solve) ||
                                       solve_pypi(solve, false, &alone, &also) < 0));
        solve->complaint = cause;
        if (is_last || !steer(solve, complaint ? &alone : pins, complaint, &solve->steering))
            return result;
        solve->complaint = (struct complaint){ 0 };
        log_line("Asking micromamba for what the wheels need: %s",
                 texts_join(solve->arena, &solve->steering, ", "));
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
    if (solve->is_trial)
        return 0;
    solve_explain_libraries(solve);
    adjust_explain(solve, &solve->solution);
    if (solve_check_stack(solve->recipe, solve->lock, err) < 0 ||
        solve_pin_files(solve, &pins, err) < 0)
        return -1;
    LIST_EACH (note, &solve->notes)
        log_line("  %s", note);
    solve_add_depends(solve);
    solve_sort_files(files);
    return check_file_names(solve->arena, files, err) < 0 ? -1 : solve_build_tools(solve, err);
}

int solve_begin(struct solve *solve, struct error *err)
{
    solve->lock = lock_new(solve->arena, solve->recipe);
    solve->adjustments = arena_alloc(solve->arena, sizeof(struct adjustments));
    solve->steering = solve_date_conda(solve);
    return solve_conda_half(solve, err);
}

int solve_finish(struct solve *solve, struct error *err)
{
    if (!solve->is_trial && !map_get(solve->answers, "mentioned"))
        solver_settings_mention_unused(solve);
    map_put(solve->arena, solve->answers, "mentioned", solve->is_trial ? NULL : "");
    return solve_files(solve, err);
}
