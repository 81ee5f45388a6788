#include "solve/adjust.h"

#include "common/versions.h"
#include "packaging/names_table.h"
#include "packaging/pypi.h"
#include "solve/builds.h"
#include "solve/releases.h"
#include "solve/target_python.h"

static struct texts list_pinned(struct arena *arena, const struct uv_request *request)
{
    const struct texts *lists[] = { &request->lines, &request->constraints, &request->overrides };
    struct texts projects = { 0 };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH (line, lists[i]) {
            auto_error struct error ignored = { 0 };
            struct requirement requirement;
            if (requirement_parse(arena, line, &requirement, &ignored) == 0 &&
                requirement_exact(&requirement))
                LIST_ADD(arena, &projects, requirement.project);
        }
    }
    return projects;
}

bool adjust_is_pinned(const struct solve *solve, const struct uv_request *request,
                      const char *project)
{
    struct texts pinned = list_pinned(solve->arena, request);
    return texts_have(&pinned, project);
}

/* A source archive normally stops uv, so that adjust_to_source() can look for a way around it. One
 * of plain Python that will be installed needs no such way. Reading it at once saves a whole run.
 */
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

void adjust_request(const struct solve *solve, struct uv_request *request)
{
    struct arena *arena = solve->arena;
    const struct adjustments *adjustments = solve->adjustments;
    struct texts pinned = list_pinned(arena, request);
    request->day = adjustments->ignores_date ? NULL : solve->recipe->as_of;
    request->reader = adjustments->reader;
    if (!request->reader)
        read_plain_sources(solve, request);
    request->unread = adjustments->unread;
    request->is_isolated = adjustments->is_isolated;
    request->has_stand_ins = adjustments->has_stand_ins;
    LIST_EACH (project, &adjustments->unisolated) {
        if (!texts_have(&adjustments->isolated_again, project))
            texts_add_all(arena, &request->options, "--no-build-isolation-package", project, NULL);
    }
    LIST_EXTEND(arena, &request->constraints, &adjustments->excluded);
    LIST_EXTEND(arena, &request->constraints, &adjustments->other_builds);
    /* Such a limit is not worth compiling an old release for. */
    LIST_EACH (limit, &adjustments->limits) {
        LIST_ADD(arena, &request->constraints, limit);
        texts_add_all(arena, &request->options, "--only-binary", pypi_project(arena, limit), NULL);
    }
    LIST_EACH (pair, &adjustments->stand_ins)
        LIST_ADD(arena, &request->lines, pair->value);
    LIST_EACH (project, &adjustments->removed)
        LIST_ADD(arena, &request->overrides,
                 arena_format(arena, "%s; sys_platform == 'never'", project));
    LIST_EACH (project, &adjustments->held)
        texts_add_all(arena, &request->options, "--only-binary", project, NULL);
    if (!request->day)
        return;
    /* A version that is named needs no date. */
    LIST_EACH (project, &pinned)
        LIST_ADD(arena, &request->options,
                 arena_format(arena, "--exclude-newer-package=%s=false", project));
    LIST_EACH (pair, &adjustments->later) {
        if (!texts_have(&pinned, pair->key))
            LIST_ADD(arena, &request->options,
                     arena_format(arena, "--exclude-newer-package=%s=%s%s", pair->key, pair->value,
                                  text_equal(pair->value, "false") ? "" : "T23:59:59Z"));
    }
}

/* A project whose other releases have wheels for this very Python holds compiled code. Its source
 * archive would need a compiler, so the nearest release with a wheel is taken. */
static bool hold_to_wheels(struct solve *solve, const struct uv_request *request,
                           const char *project, const char *version)
{
    struct arena *arena = solve->arena;
    struct adjustments *adjustments = solve->adjustments;
    const struct locked_package *kept =
        lock_find(&(struct lock){ .packages = solve->kept }, project);
    if (texts_have(&adjustments->held, project) || texts_have(&adjustments->not_held, project) ||
        solve_names(solve, &solve->recipe->sdists, project) ||
        adjust_is_pinned(solve, request, project) ||
        (kept && kept->kind->content == CONTENT_SOURCE && text_equal(kept->version, version)))
        return false;
    struct release_query query = { request->python, request->glibc, dates_limit(solve, project),
                                   .needs_wheel = true };
    const struct pylock_package *wheel = releases_find(solve, query, project), *later = NULL;
    if (!wheel && query.day) {
        query = (struct release_query){ query.python, query.glibc, NULL, true, true };
        wheel = later = releases_find(solve, query, project);
    }
    bool is_compiled = wheel && !text_ends(wheel->file->name, "-any.whl");
    LIST_ADD(arena, is_compiled ? &adjustments->held : &adjustments->not_held, project);
    map_put(arena, &adjustments->newest, project, version);
    if (is_compiled && later)
        dates_set_limit(solve, project, later->file->day);
    return is_compiled;
}

static bool release_holds(struct solve *solve, const struct complaint *complaint)
{
    struct adjustments *adjustments = solve->adjustments;
    struct texts still = { 0 };
    LIST_EACH (project, &adjustments->held) {
        bool is_blamed = texts_have(&complaint->projects, project);
        LIST_ADD(solve->arena, is_blamed ? &adjustments->not_held : &still, project);
        if (is_blamed && solve->recipe->as_of)
            dates_set_limit(solve, project, solve->recipe->as_of);
    }
    bool is_changed = still.count < adjustments->held.count;
    adjustments->held = still;
    return is_changed;
}

/* Each failure to read an archive leads to the next way. All archives first get their own build
 * requirements. This one then goes back to the reader's old setuptools. Then stand-ins take the
 * place of what it does not declare, in both ways. uv's cache cannot carry a reading from one run
 * to the next, because some mirrors give nothing to cache by. */
static bool read_another_way(struct solve *solve, const char *project)
{
    struct adjustments *adjustments = solve->adjustments;
    if (!adjustments->is_isolated) {
        adjustments->is_isolated = true;
    } else if (!texts_have(&adjustments->unisolated, project)) {
        LIST_ADD(solve->arena, &adjustments->unisolated, project);
    } else if (!adjustments->has_stand_ins) {
        adjustments->has_stand_ins = true;
    } else if (!texts_have(&adjustments->isolated_again, project)) {
        LIST_ADD(solve->arena, &adjustments->isolated_again, project);
    } else {
        return false;
    }
    return true;
}

static bool adjust_to_source(struct solve *solve, const struct uv_request *request,
                             const char *release)
{
    struct adjustments *adjustments = solve->adjustments;
    const char *project = pypi_project(solve->arena, release);
    if ((solve_supplies(solve, project) || solve_omits(solve, project)) &&
        !texts_have(&adjustments->unread, project)) {
        LIST_ADD(solve->arena, &adjustments->unread, project);
        return true;
    }
    if (strstr(release, "==") && hold_to_wheels(solve, request, project, strstr(release, "==") + 2))
        return true;
    if (!adjustments->reader) {
        adjustments->reader = target_python_provide(solve, request->python);
        return true;
    }
    return read_another_way(solve, project);
}

/* PyPI need not have what conda supplies, or what the recipe omits. */
static bool remove_missing(struct solve *solve, const struct complaint *complaint)
{
    struct texts *removed = &solve->adjustments->removed;
    size_t before = removed->count;
    LIST_EACH (project, &complaint->projects) {
        if (!texts_have(removed, project) &&
            (solve_omits(solve, project) ||
             (texts_have(&complaint->missing, project) && solve_supplies(solve, project))))
            LIST_ADD(solve->arena, removed, project);
    }
    return removed->count > before;
}

bool adjust_to_complaint(struct solve *solve, const struct uv_request *request,
                         const struct complaint *complaint)
{
    if (complaint->kind == COMPLAINT_SOURCE)
        return adjust_to_source(solve, request, complaint->release);
    return complaint->kind == COMPLAINT_PYPI &&
           (unstated_limits_give_way(solve) || remove_missing(solve, complaint) ||
            dates_adjust(solve, request, complaint) || release_holds(solve, complaint) ||
            dates_try_later(solve, request, complaint));
}

/* Returns the line that takes the place of a project which the recipe does not name, or NULL. */
static const char *find_stand_in(const struct solve *solve, const struct json *table,
                                 const struct pylock_package *package, const struct texts *present)
{
    struct arena *arena = solve->arena;
    const char *reason = NULL, *other = names_table_replacement(table, package->name, &reason);
    const struct json *group = names_table_group(table, package->name);
    JSON_EACH (name, group) {
        if (solve_is_named(solve, json_text(name)) || solve_supplies(solve, json_text(name)))
            return json_text(name);
    }
    /* The GPU's libraries are another framework's, and this one would bring nothing that works. */
    if (text_equal(package->name, "tensorflow") && version_compare(package->version, "1.15") >= 0 &&
        (solve_is_named(solve, "torch") || solve_is_named(solve, "jax")))
        other = "tensorflow-cpu";
    if (other)
        return group ? arena_format(arena, "%s<=%s", other, package->version) : other;
    return names_table_rival(table, package->name, present);
}

static bool replace_twins(struct solve *solve, const struct pylock_packages *packages)
{
    struct arena *arena = solve->arena;
    struct adjustments *adjustments = solve->adjustments;
    const struct json *table = names_table_load();
    struct texts present = { 0 };
    size_t before = adjustments->stand_ins.count;
    LIST_EACH (package, packages)
        LIST_ADD(arena, &present, package->name);
    LIST_EACH (package, packages) {
        const char *line = solve_is_named(solve, package->name) ||
                                   solve_supplies(solve, package->name) ||
                                   solve_omits(solve, package->name)
                               ? NULL
                               : find_stand_in(solve, table, package, &present);
        if (!line || texts_have(&adjustments->removed, package->name))
            continue;
        LIST_ADD(arena, &adjustments->removed, package->name);
        LIST_ADD(arena, &adjustments->stand_ins,
                 ARENA_NEW(arena, struct pair, package->name, line));
    }
    return adjustments->stand_ins.count > before;
}

bool adjust_to_solution(struct solve *solve, const struct uv_request *request,
                        const struct pylock_packages *packages)
{
    bool is_changed = false;
    if (builds_pass_over(solve, request, packages) || replace_twins(solve, packages) ||
        unstated_limits_add(solve, packages))
        return true;
    LIST_EACH (package, packages) {
        /* The stack was measured with the newest of NVIDIA's libraries that it allows. */
        if (nvidia_component_of(package->name, true) && dates_limit(solve, package->name)) {
            dates_set_limit(solve, package->name, NULL);
            is_changed |= !adjust_is_pinned(solve, request, package->name);
        }
        if (package->is_source && !solve_omits(solve, package->name))
            is_changed |= hold_to_wheels(solve, request, package->name, package->version);
    }
    return is_changed;
}

void adjust_explain(struct solve *solve, const struct pylock_packages *packages)
{
    struct arena *arena = solve->arena;
    const struct adjustments *adjustments = solve->adjustments;
    const char *day = solve->recipe->as_of;
    unstated_limits_explain(solve, packages);
    solve->lock->replaced = (struct texts){ 0 };
    LIST_EACH (pair, &adjustments->stand_ins) {
        LIST_ADD(arena, &solve->lock->replaced, pair->key);
        solve_note(solve, "%s is required, and %s takes its place", pair->key,
                   pypi_project(arena, pair->value));
    }
    LIST_EACH (package, packages) {
        const char *name = package->name, *own_day = package->file->day;
        if (solve_names(solve, &adjustments->other_builds, name))
            solve_note(solve, "%s is %s, because other builds that are offered are not for CUDA %s",
                       name, package->version, solve->recipe->cuda);
        else if (texts_have(&adjustments->held, name) &&
                 !text_equal(package->version, map_get(&adjustments->newest, name)))
            solve_note(solve,
                       "%s is %s, because %s has no wheel for this Python and glibc; \"sdists\" "
                       "takes the source",
                       name, package->version, (const char *)map_get(&adjustments->newest, name));
        else if (day && own_day && map_get(&adjustments->steps, name) && strcmp(own_day, day) > 0)
            solve_note(solve, "%s %s is from %s, because no release by %s will do", name,
                       package->version, own_day, day);
    }
}

const char *adjust_reader_of(const struct solve *solve, const char *project)
{
    const struct adjustments *adjustments = solve->adjustments;
    if (adjustments->is_isolated && (!texts_have(&adjustments->unisolated, project) ||
                                     texts_have(&adjustments->isolated_again, project)))
        return NULL;
    if (adjustments->reader)
        return adjustments->reader;
    return target_python_at_hand(solve, lock_python(solve->lock)->version);
}
