#include "workflows/plan_repairs.h"

#include "common/versions.h"
#include "draft/pins.h"
#include "packaging/pypi.h"
#include "solve/releases.h"
#include "solve/uv.h"

bool plan_raise_glibc(struct solve *solve)
{
    struct plan *plan = solve->plan;
    int minor = solve->complaint.glibc_minor;
    if (plan->request->node.glibc || minor <= version_part(plan->recipe->glibc, 1))
        return false;
    plan->glibc = uv_glibc_for(solve->arena, minor);
    return true;
}

bool plan_raise_glibc_for_wheels(struct solve *solve)
{
    const char *glibc = solve->recipe->glibc;
    struct texts sources = { 0 };
    if (solve->plan->request->node.glibc ||
        !text_equal(glibc, solve->recipe->platform->oldest_glibc))
        return false;
    LIST_EACH (pin, &solve->pins) {
        if (pin->kind->content == CONTENT_SOURCE &&
            !solve_names(solve, &solve->recipe->sdists, pin->name))
            LIST_ADD(solve->arena, &sources,
                     arena_format(solve->arena, "%s==%s", pin->name, pin->version));
    }
    struct release_query query = { solve->request->python,
                                   .glibc =
                                       uv_glibc_for(solve->arena, version_part(glibc, 1) + 1) };
    if (sources.count == 0 || releases_count_wheels(solve, query, &sources) <= 0)
        return false;
    solve->plan->glibc = query.glibc;
    return true;
}

static struct release_query query_for(const struct solve *solve, const char *python)
{
    return (struct release_query){ arena_format(solve->arena, "%s.99", python),
                                   solve->recipe->glibc, .oldest = true };
}

static struct dependency *find_pin(const struct plan *plan, const char *project)
{
    LIST_EACH (dependency, &plan->read.dependencies) {
        if ((dependency->kind == DEPENDENCY_PIP || dependency->kind == DEPENDENCY_CONSTRAINT) &&
            text_equal(dependency->requirement.project, project) &&
            text_matches(dependency->requirement.specifier, "[=~]=*"))
            return dependency;
    }
    return NULL;
}

/* Moves a pin to the nearest patch of its release that the `extra` specifier allows. */
static bool move_pin(struct solve *solve, struct dependency *pin, const char *extra,
                     const char *reason)
{
    struct arena *arena = solve->arena;
    struct project *project = &solve->plan->read;
    struct requirement *line = &pin->requirement;
    const char *typed = line->specifier + strspn(line->specifier, "=~"),
               *release = pins_release_of(arena, typed);
    struct release_query query = query_for(solve, pins_python_of(arena, solve->recipe));
    const char *within =
        arena_format(arena, "%s==%.*s.*%s", line->project,
                     (int)strcspn(release, pin->is_renamed ? "." : ""), release, extra);
    const struct pylock_package *found =
        releases_find(solve, query,
                      arena_format(arena, "%s,>=%s.%d.%d", within, release, version_part(typed, 2),
                                   version_part(typed, 3)));
    query.oldest = false;
    if (!found)
        found = releases_find(solve, query, within);
    if (!found || text_equal(found->version, typed))
        return false;
    project_note(project, &project->changed, pin->place, "%s%s becomes %s: %s", line->project,
                 line->specifier, found->version, reason);
    line->specifier = arena_format(arena, "==%s", found->version);
    return true;
}

static bool is_usable(const struct solve *solve, const struct requirement *line)
{
    struct texts pythons = { 0 };
    LIST_ADD(solve->arena, &pythons, pins_python_of(solve->arena, solve->recipe));
    LIST_EXTEND(solve->arena, &pythons, &solve->plan->choice.pythons);
    LIST_EACH (python, &pythons) {
        if (releases_find(solve, query_for(solve, python),
                          arena_format(solve->arena, "%s%s", line->project, line->specifier)))
            return true;
    }
    return false;
}

bool plan_move_unusable_pin(struct solve *solve)
{
    LIST_EACH (project, &solve->complaint.projects) {
        struct dependency *pin = find_pin(solve->plan, project);
        if (pin && !dependency_is_option(pin) && !is_usable(solve, &pin->requirement) &&
            move_pin(solve, pin, "", "the index has no file of that version that can be used"))
            return true;
    }
    return false;
}

bool plan_pass_over_build(struct solve *solve)
{
    struct arena *arena = solve->arena;
    LIST_EACH (need, &solve->complaint.needs) {
        struct dependency *by = find_pin(solve->plan, pypi_project(arena, need->by));
        if (by && framework_of_project(need->requirement.project) &&
            strchr(need->requirement.specifier, '+') && requirement_exact(&by->requirement) &&
            move_pin(solve, by, arena_format(arena, ",>%s", requirement_exact(&by->requirement)),
                     arena_format(arena, "it needs %s, which is on no index here",
                                  requirement_print(arena, &need->requirement))))
            return true;
    }
    return false;
}

static bool channel_has(const struct json *builds, const struct dependency *pin)
{
    JSON_EACH (build, builds) {
        const char *version = json_get_text(build, "version");
        if (version && text_equal(json_get_text(build, "name"), pin->requirement.project) &&
            requirement_allows(&pin->requirement, version))
            return true;
    }
    return false;
}

static void free_exported(struct project *project, struct dependency *pin, const char *cause)
{
    bool moves = pin->is_pure && !pin->channel;
    project_note(project, &project->changed, pin->place, "%s %s: conda-forge %s", pin->conda_spec,
                 moves ? "comes from PyPI" : "loses its version", cause);
    if (moves) {
        pin->kind = DEPENDENCY_PIP;
        pin->requirement.project = pypi_project(project->arena, pin->requirement.project);
    } else {
        pin->conda_spec = pin->requirement.project;
    }
}

/* micromamba takes seconds to fail, and names few pins each time. So the channel is asked about all
 * of an exported list's versions at once, and at its second conflict all of them are freed. */
bool plan_free_exported(struct solve *solve)
{
    struct project *project = &solve->plan->read;
    struct dependencies pins = { 0 }, lacking = { 0 };
    struct texts names = { 0 };
    LIST_EACH (pin, &project->dependencies) {
        if (pin->kind != DEPENDENCY_CONDA || !pin->is_exported || pins_is_python(pin) ||
            text_equal(pin->conda_spec, pin->requirement.project))
            continue;
        LIST_ADD(project->arena, &pins, pin);
        LIST_ADD(project->arena, &names, pin->requirement.project);
    }
    if (pins.count == 0)
        return false;
    const struct json *builds = solve_list_builds(solve, &names);
    LIST_EACH (pin, &pins)
        LIST_ADD(project->arena, &lacking, builds && !channel_has(builds, pin) ? pin : NULL);
    LIST_EACH (pin, &lacking)
        free_exported(project, pin, "lacks that release");
    /* A package that the channel lacks says nothing against the other pins. */
    if (lacking.count || solve->complaint.missing.count)
        return lacking.count || plan_loosen_conda(solve);
    if (solve->plan->conda_conflicts++ == 0 && plan_loosen_conda(solve))
        return true;
    LIST_EACH (pin, &pins)
        free_exported(project, pin, "cannot install the exported ones together");
    return true;
}

bool plan_loosen_conda(struct solve *solve)
{
    const struct complaint *complaint = &solve->complaint;
    struct project *project = &solve->plan->read;
    bool is_changed = false, has_missing = complaint->missing.count > 0,
         is_conflict = complaint->kind == COMPLAINT_CONDA && !has_missing;
    LIST_EACH (dependency, &project->dependencies) {
        const char *name = pypi_project(project->arena, dependency->requirement.project);
        bool is_blamed = texts_have(has_missing ? &complaint->missing : &complaint->projects, name);
        if (dependency->kind != DEPENDENCY_CONDA || pins_is_python(dependency) || !is_blamed)
            continue;
        if (complaint->kind == COMPLAINT_CONDA &&
            !text_equal(dependency->conda_spec, dependency->requirement.project)) {
            project_note(project, &project->changed, dependency->place,
                         "%s loses its version: conda-forge %s", dependency->conda_spec,
                         has_missing ? "lacks that one"
                                     : "cannot install that one beside the rest");
            dependency->conda_spec = dependency->requirement.project;
        } else if (!is_conflict && !(has_missing && dependency->channel)) {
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
