/* A recipe's date is a preference. A package with no usable release by then takes its earliest
 * later one. */
#include "packaging/pypi.h"
#include "solve/adjust.h"
#include "solve/releases.h"

enum {
    LATER_TRIES = 6 /* After this many later releases of one project, any will do. */
};

const char *adjust_day_of(struct solve *solve, const char *project)
{
    const char *day = adjust_project(solve, project)->day;
    if (solve->adjustments.ignores_date || !solve->recipe->as_of || text_equal(day, "false"))
        return NULL;
    return day ? day : solve->recipe->as_of;
}

/* Returns the day of the first release that the project's present day hides, and that the request
 * and the complaint allow. */
static const char *find_next_day(struct solve *solve, const struct adjusted_project *project)
{
    struct arena *arena = solve->arena;
    struct texts clauses = { 0 };
    LIST_EACH (line, &solve->request->lines) {
        struct requirement own;
        if (requirement_parse(arena, line, &own, IGNORE_ERROR) == 0 &&
            text_equal(own.project, project->name) && *own.specifier && !own.marker)
            LIST_ADD(arena, &clauses, own.specifier);
    }
    /* Several releases may each need another version, and the first that is named comes nearest. */
    LIST_EACH (need, &solve->complaint.needs) {
        if (text_equal(need->requirement.project, project->name) && *need->requirement.specifier) {
            LIST_ADD(arena, &clauses, need->requirement.specifier);
            break;
        }
    }
    struct release_query query = { solve->request->python, solve->request->glibc,
                                   adjust_day_of(solve, project->name),
                                   .needs_wheel = project->hold == HOLD_TO_WHEELS };
    const struct pylock_package *visible = releases_find(solve, query, project->name);
    LIST_ADD(arena, &clauses, visible ? arena_format(arena, ">%s", visible->version) : ">=0");
    query.day = NULL;
    query.oldest = true;
    const struct pylock_package *next = releases_find(
        solve, query, arena_format(arena, "%s%s", project->name, texts_join(arena, &clauses, ",")));
    return next ? next->file->day : NULL;
}

static bool take_later(struct solve *solve, const struct texts *names)
{
    bool is_changed = false;
    struct texts distinct = texts_distinct(solve->arena, names);
    LIST_EACH (name, &distinct) {
        struct adjusted_project *project = adjust_project(solve, name);
        const char *present = adjust_day_of(solve, name), *next = NULL;
        if (!present || adjust_is_pinned(solve, name))
            continue;
        if (project->later_tries++ < LATER_TRIES)
            next = find_next_day(solve, project);
        project->day = next && strcmp(next, present) > 0 ? next : "false";
        is_changed = true;
    }
    return is_changed;
}

bool adjust_pass_date(struct solve *solve)
{
    if (solve->complaint.lacks_dates && solve->request->day) {
        log_warning("the index gives no dates, so the Python packages are not held to %s",
                    solve->request->day);
        solve->adjustments.ignores_date = true;
        return true;
    }
    return take_later(solve, &solve->complaint.dated);
}

/* uv does not always see that the date is to blame, as when it hides the only wheel that fits. */
bool adjust_try_later(struct solve *solve)
{
    struct texts names = { 0 };
    LIST_EACH (need, &solve->complaint.needs)
        LIST_ADD(solve->arena, &names, pypi_project(solve->arena, need->by));
    return take_later(solve, &solve->complaint.missing) || take_later(solve, &names);
}

/* The stack was measured with the newest of NVIDIA's libraries that it allows. */
bool adjust_undate_nvidia(struct solve *solve)
{
    bool is_changed = false;
    LIST_EACH (package, &solve->solution) {
        if (nvidia_component_of(package->name, true) && adjust_day_of(solve, package->name)) {
            adjust_project(solve, package->name)->day = "false";
            is_changed |= !adjust_is_pinned(solve, package->name);
        }
    }
    return is_changed;
}
