/* uv chooses the versions and files for the PyPI half of a lock. */

#include "packaging/pypi.h"
#include "packaging/wheel_tags.h"
#include "solve/adjust.h"
#include "solve/builds.h"

enum {
    ROUND_LIMIT = 200
};

/* uv must accept conda's versions of whatever conda supplies. */
static void add_supplied(const struct solve *solve, struct uv_request *request)
{
    struct arena *arena = solve->arena;
    LIST_EACH (package, &solve->supplied) {
        const char *project = solve_project_of(arena, package);
        if (text_is_word(project, "-") && *project != '-' &&
            text_is_word(package->version, ".+!") && text_matches(package->version, "[0-9]*") &&
            !text_matches(package->version, "*[0-9][c-z]"))
            LIST_ADD(arena, &request->constraints,
                     arena_format(arena, "%s==%s", project, package->version));
    }
}

static struct uv_request describe(const struct solve *solve, bool beside_conda)
{
    struct arena *arena = solve->arena;
    const struct recipe *recipe = solve->recipe;
    struct uv_request request = { lock_python(solve->lock)->version, recipe->glibc,
                                  .preferred = solve->kept };
    LIST_EXTEND(arena, &request.lines, &recipe->pip);
    LIST_EACH (line, &solve->source_lines)
        LIST_ADD(arena, &request.lines, line->value);
    LIST_EXTEND(arena, &request.constraints, &recipe->constraints);
    LIST_EXTEND(arena, &request.overrides, &recipe->overrides);
    /* The recipe's own wheels and source archives bring requirements, but are locked already. */
    LIST_EACH (project, &solve->projects)
        LIST_ADD(arena, &request.lines,
                 arena_format(arena, "%s @ ./%s", project->key, project->value));
    LIST_EACH (project, &solve->sources)
        LIST_ADD(arena, &request.overrides,
                 arena_format(arena, "%s; sys_platform == 'never'", project));
    LIST_EACH (project, &recipe->sdists)
        texts_add_all(arena, &request.options, "--no-binary", project, NULL);
    if (beside_conda)
        add_supplied(solve, &request);
    if (solve->plan)
        solve->open_request(solve->plan, &request);
    adjust_request(solve, &request);
    return request;
}

static struct locked_packages pins_of(const struct solve *solve, bool beside_conda,
                                      const struct pylock_packages *packages)
{
    struct locked_packages pins = { 0 };
    LIST_EACH (package, packages) {
        if (!solve_omits(solve, package->name) &&
            !(beside_conda && solve_supplies(solve, package->name)))
            LIST_ADD(solve->arena, &pins,
                     ARENA_NEW(solve->arena, struct locked_package,
                               &package_kinds[package->is_source ? KIND_SDIST : KIND_WHEEL],
                               package->name, package->version, package->file->name,
                               package->file->sha256, .size_bytes = package->file->size_bytes));
    }
    return pins;
}

/* uv takes any wheel that is named by its path. */
static int check_own_wheels(const struct solve *solve, struct error *err)
{
    LIST_EACH (project, &solve->projects) {
        const char *file = project->value, *python = lock_python(solve->lock)->version;
        if (text_ends(file, ".whl") &&
            !wheel_tags_fit(file, solve->recipe->platform, python, solve->recipe->glibc))
            return error_set(err,
                             "%s is not for Python %s on %s Linux with glibc %s; get the wheel "
                             "that is, or change the recipe's Python or \"glibc\"",
                             file, python, solve->recipe->platform->title, solve->recipe->glibc);
    }
    return 0;
}

int solve_pypi(struct solve *solve, bool beside_conda, struct locked_packages *pins,
               struct error *err)
{
    if (check_own_wheels(solve, err) < 0)
        return -1;
    for (int round = 0; round < ROUND_LIMIT; round++) {
        struct uv_request request = describe(solve, beside_conda);
        struct pylock_packages packages;
        struct complaint complaint;
        if (uv_compile(solve, &request, &packages, &complaint, err) < 0) {
            if (adjust_to_complaint(solve, &request, &complaint))
                continue;
            solve->complaint = complaint;
            if (solve->adjustments->other_builds.count)
                error_add_line(err, "Builds that are not for CUDA %s were ruled out: %s.",
                               solve->recipe->cuda,
                               texts_join(solve->arena, &solve->adjustments->other_builds, ", "));
            return error_add_line(err, "The target is Python %s on glibc %s.", request.python,
                                  request.glibc);
        }
        if (solve->plan && solve->follow_solution(solve->plan, &packages))
            return error_set(err, "uv chose another release of the framework");
        if (adjust_to_solution(solve, &request, &packages))
            continue;
        if (builds_choose_files(solve, &packages, err) < 0)
            return -1;
        *pins = pins_of(solve, beside_conda, &packages);
        if (uv_find_origins(solve, &request, pins, err) < 0)
            return -1;
        const char *refused = solve_find_refused(solve, pins);
        if (!refused) {
            solve->solution = packages;
            return 0;
        }
        LIST_ADD(solve->arena, &solve->adjustments->excluded, refused);
    }
    return error_set(err, "uv found no lasting solution in %d tries; pin more of the packages",
                     ROUND_LIMIT);
}
