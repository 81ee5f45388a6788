#include "workflows/plan_date.h"

#include <time.h>

#include "draft/evidence.h"
#include "draft/pins.h"
#include "packaging/marker.h"
#include "recipe/recipe_keys.h"
#include "solve/releases.h"

struct dating {
    struct texts pins;   /* The project names these releases, */
    struct texts floors; /* and needs at least these. */
    size_t line_count, pinned_count;
    bool pins_framework; /* It pins the framework, or a package that builds on it. */
};

static const char *years_after(struct arena *arena, const char *day, int years)
{
    return arena_format(arena, "%ld%s", strtol(day, NULL, 10) + years,
                        text_ends(day, "02-29") ? "-02-28" : day + strlen("2020"));
}

static const char *a_year_ago(struct arena *arena)
{
    char today[sizeof("2020-06-30")] = "";
    time_t now = time(NULL);
    struct tm parts;
    strftime(today, sizeof(today), "%F", gmtime_r(&now, &parts));
    return years_after(arena, today, -1);
}

static bool is_settled(const struct plan_request *request)
{
    return request->as_of || (request->checkout && request->checkout->is_dated);
}

/* A project that is still worked on would be locked anew after each commit, so it has no date. */
void plan_date_by_commit(struct plan *plan)
{
    const char *day = plan->read.day;
    plan->as_of = plan->request->as_of;
    plan->dated_by = NULL;
    plan->has_asked_dates = false;
    if (is_settled(plan->request) || !day || !recipe_is_day(day) ||
        strcmp(day, a_year_ago(plan->read.arena)) >= 0)
        return;
    plan->as_of = day;
    plan->dated_by = "the day of the last commit";
}

static struct dating gather(const struct plan *plan)
{
    struct arena *arena = plan->read.arena;
    struct dating dating = { .pins_framework = plan->choice.stack && !plan->choice.range };
    LIST_EACH (dependency, &plan->read.dependencies) {
        struct requirement line = dependency->requirement;
        bool is_required = dependency->kind == DEPENDENCY_PIP;
        if ((!is_required && !dependency->is_locked) || dependency->is_held ||
            dependency->is_given_up || dependency->kind == DEPENDENCY_FILE ||
            dependency->kind == DEPENDENCY_CONDA || pins_is_python(dependency) ||
            framework_of_project(line.project) ||
            !marker_holds(line.marker, plan->read.platform, plan->choice.python))
            continue;
        bool is_pin = text_matches(line.specifier, "[=~]=*");
        dating.line_count++;
        dating.pinned_count += is_pin;
        dating.pins_framework |= is_pin && plan->choice.stack &&
                                 evidence_implies(line.project, plan->choice.stack->framework);
        if (is_pin || strchr(line.specifier, '>'))
            LIST_ADD(arena, is_pin ? &dating.pins : &dating.floors,
                     arena_format(arena, "%s%s", line.project, line.specifier));
    }
    return dating;
}

/* Returns the latest of these releases and `newest`, which may be NULL. */
static const struct pylock_package *find_newest(const struct plan *plan, const struct texts *lines,
                                                const struct pylock_package *newest)
{
    struct solve solve = plan->solving->shared;
    solve.recipe = plan->recipe;
    struct release_query query = { arena_format(solve.arena, "%s.99", plan->choice.python), "2.40",
                                   .oldest = true };
    struct pylock_packages found = releases_list(&solve, query, lines);
    LIST_EACH (package, &found) {
        if (package->file->day && (!newest || strcmp(package->file->day, newest->file->day) > 0))
            newest = package;
    }
    return newest;
}

/* A commit may be a late change to the README, so the pins overrule it where they are a snapshot:
 * most lines are pinned. A pinned framework allows the rest one more year. */
bool plan_date_by_pins(struct plan *plan)
{
    struct arena *arena = plan->read.arena;
    const struct stack *stack = plan->choice.stack;
    if (is_settled(plan->request) || !plan->choice.python || plan->has_asked_dates)
        return false;
    plan->has_asked_dates = true;
    struct dating dating = gather(plan);
    const char *commit = plan->read.day, *year_ago = a_year_ago(arena);
    bool is_exact = !commit || 2 * dating.pinned_count > dating.line_count,
         is_held_back = stack && !plan->as_of && !plan->choice.is_newest && stack->released &&
                        strcmp(stack->released, year_ago) < 0;
    if (!is_exact && !dating.pins_framework && !is_held_back)
        return false;
    if (stack && (!plan->choice.range || (is_held_back && (commit || dating.pins.count == 0))))
        LIST_ADD(arena, &dating.pins, pins_framework_of(arena, plan->recipe).requirement);
    const struct pylock_package *newest = find_newest(plan, &dating.pins, NULL);
    if (!newest)
        return false;
    newest = find_newest(plan, &dating.floors, newest);
    const char *day = years_after(arena, newest->file->day, !is_exact);
    if (commit && strcmp(day, commit) >= 0)
        return false;
    plan->as_of = day;
    plan->dated_by =
        arena_format(arena, "%s %s %s, the newest release that the project needs",
                     is_exact ? "the day of" : "a year after", newest->name, newest->version);
    return true;
}
