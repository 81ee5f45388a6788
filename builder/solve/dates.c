/* A recipe's date is a preference. A package with no usable release by then takes its earliest
 * later one. */
#include "packaging/pypi.h"
#include "solve/adjust.h"
#include "solve/releases.h"

enum {
    STEP_LIMIT = 6 /* After this many later releases of one project, any will do. */
};

const char *dates_limit(const struct solve *solve, const char *project)
{
    LIST_EACH (pair, &solve->adjustments->later) {
        if (text_equal(pair->key, project))
            return text_equal(pair->value, "false") ? NULL : pair->value;
    }
    return solve->adjustments->ignores_date ? NULL : solve->recipe->as_of;
}

void dates_set_limit(struct solve *solve, const char *project, const char *day)
{
    struct pairs *later = &solve->adjustments->later, others = { 0 };
    LIST_EACH (pair, later)
        LIST_ADD(solve->arena, &others, text_equal(pair->key, project) ? NULL : pair);
    LIST_ADD(solve->arena, &others,
             ARENA_NEW(solve->arena, struct pair, project, day ? day : "false"));
    *later = others;
}

/* Returns the day of the first release that the present limit hides and `limits` allow. */
static const char *find_next_day(const struct solve *solve, const struct uv_request *request,
                                 const char *project, const struct texts *limits)
{
    struct arena *arena = solve->arena;
    struct release_query query = { request->python, request->glibc, dates_limit(solve, project),
                                   .needs_wheel = texts_have(&solve->adjustments->held, project) };
    const struct pylock_package *visible = releases_find(solve, query, project);
    struct texts clauses = { 0 };
    LIST_EXTEND(arena, &clauses, limits);
    LIST_ADD(arena, &clauses, visible ? arena_format(arena, ">%s", visible->version) : ">=0");
    query.day = NULL;
    query.oldest = true;
    const struct pylock_package *next = releases_find(
        solve, query, arena_format(arena, "%s%s", project, texts_join(arena, &clauses, ",")));
    return next ? next->file->day : NULL;
}

static void take_later(struct solve *solve, const struct uv_request *request,
                       const struct complaint *complaint, const char *project)
{
    struct arena *arena = solve->arena;
    struct texts limits = { 0 }, *steps = map_get(&solve->adjustments->steps, project);
    LIST_EACH (line, &request->lines) {
        auto_error struct error ignored = { 0 };
        struct requirement own;
        if (requirement_parse(arena, line, &own, &ignored) == 0 &&
            text_equal(own.project, project) && *own.specifier && !own.marker)
            LIST_ADD(arena, &limits, own.specifier);
    }
    /* Several releases may each need another version, and the first that is named comes nearest. */
    LIST_EACH (need, &complaint->needs) {
        if (text_equal(need->requirement.project, project) && *need->requirement.specifier) {
            LIST_ADD(arena, &limits, need->requirement.specifier);
            break;
        }
    }
    steps = steps ? steps : arena_alloc(arena, sizeof(*steps));
    map_put(arena, &solve->adjustments->steps, project, steps);
    const char *day =
        steps->count < STEP_LIMIT ? find_next_day(solve, request, project, &limits) : NULL;
    LIST_ADD(arena, steps, day);
    dates_set_limit(solve, project,
                    day && strcmp(day, dates_limit(solve, project)) > 0 ? day : NULL);
}

bool dates_adjust(struct solve *solve, const struct uv_request *request,
                  const struct complaint *complaint)
{
    bool is_changed = false;
    if (complaint->lacks_dates && request->day) {
        log_warning("the index gives no dates, so the Python packages are not held to %s",
                    request->day);
        solve->adjustments->ignores_date = true;
        return true;
    }
    LIST_EACH (project, &complaint->dated) {
        if (!dates_limit(solve, project))
            continue;
        take_later(solve, request, complaint, project);
        is_changed = true;
    }
    return is_changed;
}

bool dates_try_later(struct solve *solve, const struct uv_request *request,
                     const struct complaint *complaint)
{
    struct texts projects = { 0 };
    bool is_changed = false;
    LIST_EACH (need, &complaint->needs)
        LIST_ADD(solve->arena, &projects, pypi_project(solve->arena, need->by));
    projects = texts_distinct(solve->arena, &projects);
    LIST_EACH (project, &projects) {
        if (!dates_limit(solve, project) || adjust_is_pinned(solve, request, project))
            continue;
        take_later(solve, request, complaint, project);
        is_changed = true;
    }
    return is_changed;
}
