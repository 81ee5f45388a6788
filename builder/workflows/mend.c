/* A project's pins rot: a release is withdrawn, or has wheels for other Pythons alone. This solves
 * a plan, and answers each complaint with the smallest change that is safe. It names every change.
 */
#include "common/versions.h"
#include "draft/pins.h"
#include "packaging/pypi.h"
#include "solve/releases.h"
#include "workflows/advice.h"
#include "workflows/plan_choice.h"

/* uv knows no target between the oldest glibc and this one. */
#define LATER_GLIBC "2.28"

enum {
    ROUND_LIMIT = 60
};

struct mending {
    struct plan *plan;
    struct solve *solve; /* This one failed last. */
};

static struct release_query query_for(const struct plan *plan, const char *python,
                                      const char *glibc)
{
    return (struct release_query){ arena_format(plan->read.arena, "%s.99", python), glibc,
                                   .oldest = true };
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

/* A pinned package may need a build of the framework that only another index has. */
static bool pass_over_build(const struct mending *mending, const struct complaint_need *need)
{
    struct arena *arena = mending->plan->read.arena;
    struct dependency *by = find_limit(mending->plan, pypi_project(arena, need->by));
    return by && framework_of_project(need->requirement.project) &&
           strchr(need->requirement.specifier, '+') && requirement_exact(&by->requirement) &&
           move_pin(mending, by, arena_format(arena, ",>%s", requirement_exact(&by->requirement)),
                    arena_format(arena, "it needs %s, which is on no index here",
                                 requirement_print(arena, &need->requirement)));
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
        } else if (complaint->kind == COMPLAINT_SECOND_FRAMEWORK ||
                   (has_missing && !dependency->channel)) {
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
    if (plan_widen(mending->plan, complaint) ||
        raise_glibc(mending->plan, complaint->glibc_minor) || mend_withdrawn(mending))
        return true;
    LIST_EACH (need, &complaint->needs) {
        if (pass_over_build(mending, need))
            return true;
    }
    return false;
}

static void open_request(void *plan, struct uv_request *request)
{
    plan_open_request(plan, request);
}

static bool follow_solution(void *plan, const struct pylock_packages *packages)
{
    return plan_follow_solution(plan, packages);
}

int plan_solve(struct plan *plan, const struct lock_request *request, struct lock_result *result,
               struct error *err)
{
    struct solve *shared = &plan->solving->shared;
    shared->plan = plan;
    shared->open_request = open_request;
    shared->follow_solution = follow_solution;
    *result = (struct lock_result){ 0 };
    for (int round = 0; plan_choose(plan, err) == 0; round++) {
        struct plan_search before = plan->search;
        if (lock_solve(plan->solving, request, plan->recipe, result, err) == 0)
            return 0;
        struct mending mending = { plan, result->solve };
        if (before.needed != plan->search.needed || before.stage != plan->search.stage)
            continue;
        if (!mending.solve || mending.solve->complaint.kind == COMPLAINT_NONE || interrupt_signal())
            return -1;
        const struct complaint *complaint = &mending.solve->complaint;
        if (round < ROUND_LIMIT &&
            (mend_lines(&mending) || plan_try_another_python(plan, complaint)))
            continue;
        if (!plan_explain_need(plan, complaint, err))
            advice_for_project(result->solve, &plan->read.dependencies, err);
        break;
    }
    return -1;
}
