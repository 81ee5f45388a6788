/* A project's pins rot: a release is withdrawn, or has wheels for other Pythons alone. This solves
 * a plan, and answers each complaint with the smallest change that is safe. It names every change.
 */
#include "common/versions.h"
#include "draft/pins.h"
#include "packaging/pypi.h"
#include "solve/releases.h"
#include "workflows/advice.h"
#include "workflows/plan.h"

/* uv knows no target between the oldest glibc and this one. */
#define LATER_GLIBC "2.28"

enum {
    ROUND_LIMIT = 60
};

struct mending {
    struct plan *plan;
    struct solve *solve; /* This one failed last. */
    struct texts tried_pythons;
};

static struct release_query query_for(const struct plan *plan, const char *python,
                                      const char *glibc)
{
    return (struct release_query){ arena_format(plan->read.arena, "%s.99", python), glibc,
                                   .oldest = true };
}

/* Lists the versions that the project pins, itself or through its lock. */
static struct texts list_pins(const struct solve *solve)
{
    const struct recipe *recipe = solve->recipe;
    struct texts pins = { 0 };
    LIST_EACH (line, &recipe->pip)
        LIST_ADD(solve->arena, &pins,
                 text_matches(line, "*==*") && !text_matches(line, "*;*==*") ? line : NULL);
    LIST_EACH (line, &recipe->constraints)
        LIST_ADD(solve->arena, &pins,
                 strstr(line, "==") &&
                         solve_names(solve, &recipe->pip, pypi_project(solve->arena, line))
                     ? line
                     : NULL);
    return pins;
}

/* Takes the Python for which most pins have wheels, and a later glibc only if that adds some. */
static int fit_target(struct plan *plan, struct error *err)
{
    struct solve solve = plan->solving->shared;
    solve.recipe = plan->recipe;
    struct texts pins = list_pins(&solve), pythons = plan->choice.pythons;
    const char *present = pins_python_of(solve.arena, plan->recipe), *python = present,
               *glibc = plan->recipe->glibc;
    const char *glibcs[] = { glibc,
                             !plan->request->node.glibc && version_compare(glibc, LATER_GLIBC) < 0
                                 ? LATER_GLIBC
                                 : NULL };
    int most = -1;
    for (size_t i = 0; i < COUNT_OF(glibcs) && glibcs[i]; i++) {
        LIST_EACH (candidate, &pythons) {
            int count =
                most < (int)pins.count && pins.count > (plan->choice.stack != NULL)
                    ? releases_count_wheels(&solve, query_for(plan, candidate, glibcs[i]), &pins)
                    : -1;
            if (count <= most)
                continue;
            most = count;
            python = candidate;
            glibc = glibcs[i];
        }
    }
    plan->python = text_equal(python, present) ? plan->python : python;
    plan->glibc = glibc == glibcs[0] ? plan->glibc : glibc;
    return plan_draft(plan, err);
}

static bool raise_glibc(struct plan *plan, int minor)
{
    if (plan->request->node.glibc || minor <= version_part(plan->recipe->glibc, 1))
        return false;
    plan->glibc = minor < version_part(LATER_GLIBC, 1)
                      ? LATER_GLIBC
                      : arena_format(plan->read.arena, "2.%d", minor);
    return true;
}

static struct dependency *find_limit(const struct plan *plan, const char *project)
{
    LIST_EACH (dependency, &plan->read.dependencies) {
        if ((dependency->kind == DEPENDENCY_PIP || dependency->kind == DEPENDENCY_CONSTRAINT) &&
            text_equal(dependency->requirement.project, project) &&
            text_matches(dependency->requirement.specifier, "[=~]=*"))
            return dependency;
    }
    return NULL;
}

/* Moves a pin to the nearest patch of its release that `extra` limits allow. */
static bool move_pin(const struct mending *mending, struct dependency *pin, const char *extra,
                     const char *reason)
{
    struct plan *plan = mending->plan;
    struct arena *arena = plan->read.arena;
    struct requirement *line = &pin->requirement;
    const char *typed = line->specifier + strspn(line->specifier, "=~"),
               *release = pins_release_of(arena, typed);
    struct release_query query =
        query_for(plan, pins_python_of(arena, plan->recipe), plan->recipe->glibc);
    const char *within =
        arena_format(arena, "%s==%.*s.*%s", line->project,
                     (int)strcspn(release, pin->is_renamed ? "." : ""), release, extra);
    const struct pylock_package *found =
        releases_find(mending->solve, query,
                      arena_format(arena, "%s,>=%s.%d.%d", within, release, version_part(typed, 2),
                                   version_part(typed, 3)));
    query.oldest = false;
    found = found ? found : releases_find(mending->solve, query, within);
    if (!found || text_equal(found->version, typed))
        return false;
    project_note(&plan->read, &plan->read.changed, pin->place, "%s%s becomes %s: %s", line->project,
                 line->specifier, found->version, reason);
    line->specifier = arena_format(arena, "==%s", found->version);
    return true;
}

static bool is_usable(const struct mending *mending, const struct requirement *line)
{
    const struct plan *plan = mending->plan;
    struct texts pythons = { 0 };
    LIST_ADD(plan->read.arena, &pythons, pins_python_of(plan->read.arena, plan->recipe));
    LIST_EXTEND(plan->read.arena, &pythons, &plan->choice.pythons);
    LIST_EACH (python, &pythons) {
        if (releases_find(mending->solve, query_for(plan, python, plan->recipe->glibc),
                          arena_format(plan->read.arena, "%s%s", line->project, line->specifier)))
            return true;
    }
    return false;
}

static bool mend_withdrawn(const struct mending *mending)
{
    LIST_EACH (project, &mending->solve->complaint.projects) {
        struct dependency *pin = find_limit(mending->plan, project);
        if (pin && !dependency_is_option(pin) && !is_usable(mending, &pin->requirement) &&
            move_pin(mending, pin, "", "the index has no file of that version that can be used"))
            return true;
    }
    return false;
}

/* A pinned package says which release of the framework it needs. */
static bool follow_need(const struct mending *mending, const struct complaint_need *need)
{
    struct plan *plan = mending->plan;
    struct arena *arena = plan->read.arena;
    struct dependency *by = find_limit(plan, pypi_project(arena, need->by));
    const char *place = by ? arena_format(arena, "%s at %s", need->by, by->place) : NULL;
    if (!by || !plan->choice.stack ||
        framework_of_project(need->requirement.project) != plan->choice.stack->framework)
        return false;
    if (strchr(need->requirement.specifier, '+'))
        return requirement_exact(&by->requirement) &&
               move_pin(mending, by,
                        arena_format(arena, ",>%s", requirement_exact(&by->requirement)),
                        arena_format(arena, "it needs %s, which is on no index here",
                                     requirement_print(arena, &need->requirement)));
    LIST_EACH (dependency, &plan->read.dependencies) {
        if (text_equal(dependency->place, place))
            return false;
    }
    project_add(&plan->read, DEPENDENCY_PIP, place, need->requirement)->is_hint = true;
    return true;
}

static bool mend_conda(struct plan *plan, const struct complaint *complaint)
{
    struct project *project = &plan->read;
    bool is_changed = false, has_missing = complaint->missing.count > 0;
    LIST_EACH (dependency, &project->dependencies) {
        const char *name = pypi_project(project->arena, dependency->requirement.project);
        if (dependency->kind != DEPENDENCY_CONDA || pins_is_python(dependency) ||
            !texts_have(has_missing ? &complaint->missing : &complaint->projects, name))
            continue;
        if (complaint->kind == COMPLAINT_CONDA &&
            !text_equal(dependency->conda_spec, dependency->requirement.project)) {
            project_note(project, &project->changed, dependency->place,
                         "%s loses its version: conda-forge %s", dependency->conda_spec,
                         has_missing ? "lacks that one"
                                     : "cannot install that one beside the rest");
            dependency->conda_spec = dependency->requirement.project;
        } else if (complaint->kind == COMPLAINT_SECOND_FRAMEWORK || has_missing) {
            project_note(project, &project->changed, dependency->place,
                         "%s comes from PyPI: conda-forge %s", name,
                         has_missing ? "lacks it" : "would bring a second framework with it");
            dependency->kind = DEPENDENCY_PIP;
            dependency->requirement.project = name;
        } else {
            continue;
        }
        is_changed = true;
    }
    return is_changed;
}

static bool mend_lines(const struct mending *mending)
{
    const struct complaint *complaint = &mending->solve->complaint;
    if (complaint->kind == COMPLAINT_CONDA || complaint->kind == COMPLAINT_SECOND_FRAMEWORK)
        return mend_conda(mending->plan, complaint);
    if (complaint->kind != COMPLAINT_PYPI)
        return false;
    if (raise_glibc(mending->plan, complaint->glibc_minor) || mend_withdrawn(mending))
        return true;
    LIST_EACH (need, &complaint->needs) {
        if (follow_need(mending, need))
            return true;
    }
    return false;
}

static bool try_another_python(struct mending *mending)
{
    struct plan *plan = mending->plan;
    const struct complaint *complaint = &mending->solve->complaint;
    if (!complaint->is_about_python && mending->tried_pythons.count == 0)
        return false;
    LIST_ADD(plan->read.arena, &mending->tried_pythons, plan->choice.python);
    LIST_EACH (python, &plan->choice.pythons) {
        if (!texts_have(&mending->tried_pythons, python)) {
            plan->python = python;
            return true;
        }
    }
    return false;
}

/* What a setup.py requires may depend on the Python that runs it. */
static int read_again_for_target(struct plan *plan, struct error *err)
{
    struct project_reader *reader = &plan->solving->reader;
    const char *python = pins_python_of(plan->read.arena, plan->recipe);
    if (reader->announced.count == 0 || text_equal(reader->release, python))
        return 0;
    reader->release = python;
    return plan_read(plan, err) < 0 ? -1 : plan_draft(plan, err);
}

int plan_solve(struct plan *plan, const struct lock_request *request, struct lock_result *result,
               struct error *err)
{
    struct mending mending = { .plan = plan };
    *result = (struct lock_result){ 0 };
    if (!plan->solving->options->offline &&
        (solving_provide(plan->solving, true, err) < 0 || fit_target(plan, err) < 0 ||
         read_again_for_target(plan, err) < 0))
        return -1;
    for (int round = 0; lock_solve(plan->solving, request, plan->recipe, result, err) < 0;
         round++) {
        mending.solve = result->solve;
        if (!mending.solve || mending.solve->complaint.kind == COMPLAINT_NONE || interrupt_signal())
            return -1;
        bool is_mended = round < ROUND_LIMIT && mend_lines(&mending);
        if (!is_mended && (round >= ROUND_LIMIT || !try_another_python(&mending))) {
            /* The complaint that counts is the one about the Python that suited best. */
            if (mending.tried_pythons.count > 1) {
                plan->python = mending.tried_pythons.items[0];
                if (plan_draft(plan, err) < 0 ||
                    lock_solve(plan->solving, request, plan->recipe, result, err) == 0)
                    break;
            }
            advice_for_project(result->solve, &plan->read.dependencies, err);
            return -1;
        }
        if (plan_draft(plan, err) < 0 ||
            (is_mended && mending.tried_pythons.count == 0 && fit_target(plan, err) < 0))
            return -1;
    }
    return result->lock ? 0 : -1;
}
