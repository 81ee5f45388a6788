/* This puts the adjustments into a request to uv, and holds the rules about single projects. */
#include "solve/adjust.h"

#include "common/versions.h"
#include "packaging/names_table.h"
#include "packaging/pypi.h"
#include "solve/releases.h"
#include "solve/target_python.h"

struct adjusted_project *adjust_project(struct solve *solve, const char *name)
{
    LIST_EACH (project, &solve->adjustments.projects) {
        if (text_equal(project->name, name))
            return project;
    }
    struct adjusted_project *added = ARENA_NEW(solve->arena, struct adjusted_project, .name = name);
    LIST_ADD(solve->arena, &solve->adjustments.projects, added);
    return added;
}

static struct texts list_pinned(struct arena *arena, const struct uv_request *request)
{
    const struct texts *lists[] = { &request->lines, &request->constraints, &request->overrides };
    struct texts projects = { 0 };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH (line, lists[i]) {
            struct requirement requirement;
            if (requirement_parse(arena, line, &requirement, IGNORE_ERROR) == 0 &&
                requirement_exact(&requirement))
                LIST_ADD(arena, &projects, requirement.project);
        }
    }
    return projects;
}

bool adjust_is_pinned(const struct solve *solve, const char *project)
{
    auto_arena struct arena *arena = arena_new();
    struct texts pinned = list_pinned(arena, solve->request);
    return texts_have(&pinned, project);
}

/* A source archive normally stops uv, so that the rules can look for a way around it. One of plain
 * Python that will be installed needs no such way. Reading it at once saves a whole run. */
static void read_plain_sources(const struct solve *solve, struct uv_request *request)
{
    struct arena *arena = solve->arena;
    struct texts *refused = arena_alloc(arena, sizeof(*refused));
    LIST_EACH (package, &solve->supplied)
        LIST_ADD(arena, refused, solve_project_of(arena, package));
    LIST_EACH (pair, &solve->recipe->omit)
        LIST_ADD(arena, refused, pypi_project(arena, pair->key));
    request->reader = target_python_at_hand(solve, request->python);
    request->refused = refused;
}

static void add_project(struct arena *arena, const struct adjusted_project *project,
                        struct uv_request *request)
{
    LIST_ADD(arena, &request->lines, project->replacement);
    if (project->is_removed)
        LIST_ADD(arena, &request->overrides,
                 arena_format(arena, "%s; sys_platform == 'never'", project->name));
    if (project->is_unread)
        LIST_ADD(arena, &request->unread, project->name);
    if (project->hold == HOLD_TO_WHEELS)
        texts_add_all(arena, &request->options, "--only-binary", project->name, NULL);
    if (project->reading == READ_UNISOLATED)
        texts_add_all(arena, &request->options, "--no-build-isolation-package", project->name,
                      NULL);
}

void adjust_request(struct solve *solve, struct uv_request *request)
{
    struct arena *arena = solve->arena;
    const struct adjustments *adjustments = &solve->adjustments;
    struct texts pinned = list_pinned(arena, request);
    request->reader = adjustments->reader;
    if (!request->reader)
        read_plain_sources(solve, request);
    request->is_isolated = adjustments->is_isolated;
    request->has_mocks = adjustments->has_mocks;
    LIST_EXTEND(arena, &request->constraints, &adjustments->other_pythons);
    LIST_EXTEND(arena, &request->constraints, &adjustments->other_builds);
    /* Such a limit is not worth compiling an old release for. */
    LIST_EACH (limit, &adjustments->soft_limits) {
        LIST_ADD(arena, &request->constraints, limit);
        texts_add_all(arena, &request->options, "--only-binary", pypi_project(arena, limit), NULL);
    }
    LIST_EACH (project, &adjustments->projects)
        add_project(arena, project, request);
    if (!solve->recipe->as_of || adjustments->ignores_date)
        return;
    request->day = solve->recipe->as_of;
    /* A version that is named needs no date. */
    LIST_EACH (project, &pinned)
        LIST_ADD(arena, &request->options,
                 arena_format(arena, "--exclude-newer-package=%s=false", project));
    LIST_EACH (project, &adjustments->projects) {
        if (project->day && !texts_have(&pinned, project->name))
            LIST_ADD(arena, &request->options,
                     arena_format(arena, "--exclude-newer-package=%s=%s%s", project->name,
                                  project->day,
                                  text_equal(project->day, "false") ? "" : "T23:59:59Z"));
    }
}

bool adjust_add_soft_limit(struct solve *solve, const char *line)
{
    if (texts_have(&solve->adjustments.soft_limits_tried, line))
        return false;
    LIST_ADD(solve->arena, &solve->adjustments.soft_limits, line);
    LIST_ADD(solve->arena, &solve->adjustments.soft_limits_tried, line);
    return true;
}

bool adjust_give_up_soft_limit(struct solve *solve)
{
    struct texts *limits = &solve->adjustments.soft_limits;
    if (limits->count == 0)
        return false;
    limits->items[--limits->count] = NULL;
    return true;
}

bool adjust_remove_missing(struct solve *solve)
{
    bool is_changed = false;
    LIST_EACH (name, &solve->complaint.projects) {
        struct adjusted_project *project = adjust_project(solve, name);
        bool is_only_condas =
            texts_have(&solve->complaint.missing, name) && solve_supplies(solve, name);
        if (!project->is_removed && (solve_omits(solve, name) || is_only_condas))
            is_changed = project->is_removed = true;
    }
    return is_changed;
}

/* Returns the requirement that takes the place of a project which the recipe does not name. */
static const char *find_replacement(const struct solve *solve, const struct pylock_package *package,
                                    const struct texts *present)
{
    const struct json *table = names_table_load(), *group = names_table_group(table, package->name);
    const char *reason = NULL, *other = names_table_replacement(table, package->name, &reason);
    JSON_EACH (name, group) {
        if (solve_is_named(solve, json_text(name)) || solve_supplies(solve, json_text(name)))
            return json_text(name);
    }
    /* The GPU's libraries are another framework's, and this one would bring nothing that works. */
    if (text_equal(package->name, "tensorflow") && version_compare(package->version, "1.15") >= 0 &&
        (solve_is_named(solve, "torch") || solve_is_named(solve, "jax")))
        other = "tensorflow-cpu";
    if (other)
        return group ? arena_format(solve->arena, "%s<=%s", other, package->version) : other;
    return names_table_rival(table, package->name, present);
}

/* NAME and NAME-cu110 hold the same module. The second stays only if it is for the recipe's CUDA.
 */
static const char *find_other_build(const struct solve *solve, const char *name,
                                    const struct texts *named)
{
    const char *cuda = solve->recipe->cuda;
    const char *major = arena_format(solve->arena, "%d", cuda ? version_part(cuda, 0) : 0);
    LIST_EACH (other, named) {
        const char *added = text_after(other, name), *lost = text_after(name, other),
                   *label = added ? added : lost;
        if (!label || nvidia_component_of(name, true) ||
            !(text_matches(label, "-cu[0-9][0-9]*") || text_matches(label, "-cuda[0-9][0-9]*")))
            continue;
        if ((text_after(label + strcspn(label, "0123456789"), major) != NULL) == (added != NULL))
            return other;
    }
    return NULL;
}

bool adjust_replace_twins(struct solve *solve)
{
    struct texts present = { 0 }, named = { 0 };
    bool is_changed = false;
    LIST_EACH (package, &solve->solution) {
        LIST_ADD(solve->arena, &present, package->name);
        if (solve_is_named(solve, package->name))
            LIST_ADD(solve->arena, &named, package->name);
    }
    LIST_EACH (package, &solve->solution) {
        struct adjusted_project *project = adjust_project(solve, package->name);
        if (project->is_removed || solve_supplies(solve, package->name) ||
            solve_omits(solve, package->name))
            continue;
        if (!solve_is_named(solve, package->name))
            project->replacement = find_replacement(solve, package, &present);
        else if (!framework_of_project(package->name))
            project->replacement = names_table_rival(names_table_load(), package->name, &named);
        if (!project->replacement && solve_is_named(solve, package->name))
            project->replacement = find_other_build(solve, package->name, &named);
        if (project->replacement)
            is_changed = project->is_removed = true;
    }
    return is_changed;
}

static bool is_pre_release(struct arena *arena, const char *version)
{
    const char *public = arena_slice(arena, version, strcspn(version, "+"));
    return text_matches(public, "*[0-9][ab][0-9]*") || strstr(public, "rc") ||
           strstr(public, "dev");
}

void adjust_explain(struct solve *solve)
{
    const char *day = solve->recipe->as_of;
    adjust_explain_conda(solve);
    adjust_explain_unstated_limits(solve);
    LIST_EACH (project, &solve->adjustments.projects) {
        if (!project->replacement)
            continue;
        LIST_ADD(solve->arena, &solve->lock->replaced, project->name);
        solve_note(solve, "%s is required, and %s takes its place", project->name,
                   pypi_project(solve->arena, project->replacement));
    }
    LIST_EACH (package, &solve->solution) {
        const char *name = package->name, *own_day = package->file->day;
        const struct adjusted_project *project = adjust_project(solve, name);
        if (is_pre_release(solve->arena, package->version) && !adjust_is_pinned(solve, name))
            solve_note(solve, "%s %s is a pre-release; pin another version to avoid it", name,
                       package->version);
        if (solve_names(solve, &solve->adjustments.other_builds, name))
            solve_note(solve, "%s is %s, because other builds that are offered are not for CUDA %s",
                       name, package->version, solve->recipe->cuda);
        else if (solve_names(solve, &solve->adjustments.other_pythons, name))
            solve_note(solve, "%s is %s, because other releases exclude Python %s", name,
                       package->version, solve->request->python);
        else if (project->hold == HOLD_TO_WHEELS && !text_equal(package->version, project->newest))
            solve_note(solve,
                       "%s is %s, because %s has no wheel for this Python and glibc; \"sdists\" "
                       "takes the source%s",
                       name, package->version, project->newest,
                       releases_offer_glibc(solve, name, project->newest));
        else if (day && own_day && project->later_tries && strcmp(own_day, day) > 0)
            solve_note(solve, "%s %s is from %s, because no release by %s will do", name,
                       package->version, own_day, day);
    }
}
