/* These rules avoid a source archive where a wheel will do, and else find a way to read it. */
#include "packaging/pypi.h"
#include "solve/adjust.h"
#include "solve/releases.h"
#include "solve/target_python.h"

/* A project whose other releases have wheels for this very Python holds compiled code. Its source
 * archive would need a compiler, so the nearest release with a wheel is taken. */
static bool hold_to_wheels(struct solve *solve, const char *name, const char *version)
{
    struct adjusted_project *project = adjust_project(solve, name);
    const struct locked_package *kept = lock_find(&(struct lock){ .packages = solve->kept }, name);
    if (project->hold != HOLD_UNDECIDED || solve_names(solve, &solve->recipe->sdists, name) ||
        adjust_is_pinned(solve, name) ||
        (kept && kept->kind->content == CONTENT_SOURCE && text_equal(kept->version, version)))
        return false;
    struct release_query query = { solve->request->python, solve->request->glibc,
                                   adjust_day_of(solve, name), .needs_wheel = true };
    const struct pylock_package *wheel = releases_find(solve, query, name), *later = NULL;
    if (!wheel && query.day) {
        query = (struct release_query){ query.python, query.glibc, NULL, true, true };
        wheel = later = releases_find(solve, query, name);
    }
    bool is_compiled = wheel && !text_ends(wheel->file->name, "-any.whl");
    project->hold = is_compiled ? HOLD_TO_WHEELS : HOLD_REFUSED;
    project->newest = version;
    if (is_compiled && later)
        project->day = later->file->day ? later->file->day : "false";
    return is_compiled;
}

bool adjust_prefer_wheels(struct solve *solve)
{
    bool is_changed = false;
    LIST_EACH (package, &solve->solution) {
        if (package->is_source && !solve_omits(solve, package->name))
            is_changed |= hold_to_wheels(solve, package->name, package->version);
    }
    return is_changed;
}

bool adjust_avoid_source(struct solve *solve)
{
    const char *release = solve->complaint.release, *pin = strstr(release, "==");
    return pin && hold_to_wheels(solve, pypi_project(solve->arena, release), pin + strlen("=="));
}

bool adjust_release_holds(struct solve *solve)
{
    bool is_changed = false;
    LIST_EACH (name, &solve->complaint.projects) {
        struct adjusted_project *project = adjust_project(solve, name);
        if (project->hold != HOLD_TO_WHEELS)
            continue;
        project->hold = HOLD_REFUSED;
        project->day = NULL;
        is_changed = true;
    }
    return is_changed;
}

bool adjust_leave_source_unread(struct solve *solve)
{
    const char *name = pypi_project(solve->arena, solve->complaint.release);
    struct adjusted_project *project = adjust_project(solve, name);
    if (project->is_unread || !(solve_supplies(solve, name) || solve_omits(solve, name)))
        return false;
    project->is_unread = true;
    return true;
}

/* When uv cannot get a source archive's metadata, it tries again in this order: with the target's
 * Python; with build isolation; without it for this project; with mocks for missing imports; with
 * mocks and isolation. uv's cache cannot carry a reading from one run to the next, because some
 * mirrors give nothing to cache by. */
bool adjust_read_another_way(struct solve *solve)
{
    struct adjustments *adjustments = &solve->adjustments;
    struct adjusted_project *project =
        adjust_project(solve, pypi_project(solve->arena, solve->complaint.release));
    if (!adjustments->reader)
        adjustments->reader = target_python_provide(solve, solve->request->python);
    else if (!adjustments->is_isolated)
        adjustments->is_isolated = true;
    else if (project->reading == READ_AS_OTHERS)
        project->reading = READ_UNISOLATED;
    else if (!adjustments->has_mocks)
        adjustments->has_mocks = true;
    else if (project->reading == READ_UNISOLATED)
        project->reading = READ_ISOLATED_AGAIN;
    else
        return false;
    return true;
}

const char *adjust_reader_of(struct solve *solve, const char *project)
{
    if (solve->adjustments.is_isolated &&
        adjust_project(solve, project)->reading != READ_UNISOLATED)
        return NULL;
    if (solve->adjustments.reader)
        return solve->adjustments.reader;
    return target_python_at_hand(solve, lock_python(solve->lock)->version);
}
