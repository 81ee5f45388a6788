#include "workflows/plan_choice.h"

#include "common/versions.h"
#include "draft/evidence.h"
#include "draft/pins.h"
#include "packaging/names_table.h"
#include "packaging/pypi.h"
#include "solve/releases.h"
#include "tables/nvidia.h"
#include "workflows/plan_builds.h"
#include "workflows/plan_date.h"

/* Lists the versions that the project pins, itself or through its lock. */
static struct texts list_pins(const struct solve *solve)
{
    const struct recipe *recipe = solve->recipe;
    const char *framework = pins_framework_of(solve->arena, recipe).requirement;
    struct texts pins = { 0 };
    LIST_EACH (line, &recipe->pip) {
        if (line != framework && strstr(line, "==") && !text_matches(line, "*;*==*"))
            LIST_ADD(solve->arena, &pins, line);
    }
    LIST_EACH (line, &recipe->constraints) {
        if (strstr(line, "==") &&
            solve_names(solve, &recipe->pip, pypi_project(solve->arena, line)))
            LIST_ADD(solve->arena, &pins, line);
    }
    return pins;
}

/* A later glibc is taken only if it adds wheels. */
static int fit_target(struct plan *plan, struct error *err)
{
    struct solve solve = plan->solving->shared;
    solve.recipe = plan->recipe;
    struct texts pins = list_pins(&solve);
    const char *python = plan->choice.python, *glibc = plan->recipe->glibc,
               *glibcs[] = { glibc, uv_glibc_for(solve.arena, version_part(glibc, 1) + 1) };
    bool is_oldest = text_equal(glibc, plan->recipe->platform->oldest_glibc);
    size_t count = !plan->request->node.glibc && is_oldest ? 2 : 1;
    int most = -1;
    for (size_t i = 0; i < count && pins.count; i++) {
        LIST_EACH (candidate, &plan->choice.pythons) {
            struct release_query query = { arena_format(solve.arena, "%s.99", candidate), glibcs[i],
                                           .oldest = true };
            int wheels = most < (int)pins.count ? releases_count_wheels(&solve, query, &pins) : -1;
            if (wheels > most) {
                most = wheels;
                python = candidate;
                glibc = glibcs[i];
            }
        }
    }
    if (!text_equal(python, plan->choice.python))
        plan->python = python;
    if (glibc != glibcs[0])
        plan->glibc = glibc;
    return plan_draft(plan, err);
}

int plan_choose(struct plan *plan, struct error *err)
{
    struct project_reader *reader = &plan->solving->reader;
    if ((plan->needs_reading && plan_read(plan, err) < 0) || plan_draft(plan, err) < 0)
        return -1;
    if (plan->solving->options->offline || plan->search.tried_pythons.count)
        return 0;
    if (solving_provide(plan->solving, true, err) < 0 || fit_target(plan, err) < 0 ||
        (plan_date_by_pins(plan) && plan_draft(plan, err) < 0))
        return -1;
    /* What a setup.py requires may depend on the Python that runs it. */
    const char *python = pins_python_of(plan->read.arena, plan->recipe);
    if (reader->announced.count == 0 || text_equal(reader->release, python))
        return 0;
    reader->release = python;
    if (plan_read(plan, err) < 0 || plan_draft(plan, err) < 0)
        return -1;
    return plan_date_by_pins(plan) ? plan_draft(plan, err) : 0;
}

static struct texts without(struct arena *arena, const struct texts *lines,
                            const struct texts *unwanted)
{
    struct texts rest = { 0 };
    LIST_EACH (line, lines) {
        if (!texts_have(unwanted, line))
            LIST_ADD(arena, &rest, line);
    }
    return rest;
}

/* Neither the likeliest stack's own lines, nor conda's versions, nor an earlier lock may choose. */
static void keep_to_project(const struct plan *plan, struct uv_request *request)
{
    struct arena *arena = plan->read.arena;
    const struct recipe *stack = plan->choice.stack->recipe;
    request->lines = without(arena, &request->lines, &stack->pip);
    request->constraints = without(arena, &plan->recipe->constraints, &stack->constraints);
    request->preferred = (struct locked_packages){ 0 };
}

/* uv settles packages in the order of their lines. Those that build on the framework go before it,
 * so that they choose it. The rest follow, so that a new numpy does not bring an old framework. */
void plan_open_request(const struct plan *plan, struct uv_request *request)
{
    struct arena *arena = plan->read.arena;
    const char *pin = pins_framework_of(arena, plan->recipe).requirement;
    if (!plan->choice.range || !pin)
        return;
    const struct framework *framework = plan->choice.stack->framework;
    bool is_whole = plan->search.stage == SEARCH_LIKELIEST;
    struct texts lines = { 0 }, later = { 0 };
    if (!is_whole)
        keep_to_project(plan, request);
    LIST_EACH (line, &request->lines) {
        const char *name = pypi_project(arena, line);
        bool is_first = evidence_implies(name, framework) && !names_table_lists("from_pypi", name);
        if (!text_equal(line, pin))
            LIST_ADD(arena, is_first ? &lines : &later, line);
    }
    LIST_ADD(arena, &lines,
             is_whole ? arena_slice(arena, pin, strcspn(pin, "=")) : framework->name);
    LIST_EXTEND(arena, &lines, &later);
    request->lines = lines;
    for (const char *const *name = framework->pypi; *name; name++) {
        LIST_ADD(arena, &request->constraints,
                 arena_format(arena, "%s%s", *name, plan->choice.range));
        texts_add_all(arena, &request->options, "--only-binary", *name, NULL);
        /* The narrow range keeps to the date already, but for its newest patch release. */
        if (plan->recipe->as_of && plan->search.stage != SEARCH_WIDE)
            LIST_ADD(arena, &request->options,
                     arena_format(arena, "--exclude-newer-package=%s=false", *name));
    }
}

static struct dependency *need_for(const struct plan *plan, const char *place,
                                   const char *specifier)
{
    return ARENA_NEW(
        plan->read.arena, struct dependency, DEPENDENCY_PIP, place,
        .requirement = { plan->choice.stack->framework->name, "", .specifier = specifier });
}

bool plan_follow_solution(struct solve *solve)
{
    struct plan *plan = solve->plan;
    struct arena *arena = plan->read.arena;
    struct recipe_framework pin = pins_framework_of(arena, plan->recipe);
    if (!plan->choice.range || !pin.requirement)
        return false;
    const struct framework *framework = plan->choice.stack->framework;
    LIST_EACH (package, &solve->solution) {
        if (plan->search.stage == SEARCH_LIKELIEST) {
            if (!text_matches_any(package->name, framework->pypi) ||
                text_equal(package->version, pin.version))
                continue;
            plan->search.stage = SEARCH_PREFERRED;
            return true;
        }
        if (!text_equal(package->name, framework->name))
            continue;
        plan->search.needed = need_for(
            plan, "what the project's packages require",
            arena_format(arena, "==%.*s", (int)strcspn(package->version, "+"), package->version));
        return true;
    }
    return false;
}

/* The project pinned these for the release that an option has overruled. Where it pins only a
 * companion, that is the pin which the option overrules. */
static bool free_overruled_pins(struct plan *plan, const struct complaint *complaint,
                                bool blames_framework)
{
    struct project *project = &plan->read;
    const struct framework *framework = plan->choice.stack->framework;
    bool is_overruled = false, is_changed = false;
    LIST_EACH (pin, &project->dependencies)
        is_overruled |= framework_of_project(pin->requirement.project) == framework &&
                        !requirement_allows(&pin->requirement, plan->choice.version);
    LIST_EACH (dependency, &project->dependencies) {
        struct requirement *line = &dependency->requirement;
        if ((dependency->kind != DEPENDENCY_PIP && dependency->kind != DEPENDENCY_CONSTRAINT) ||
            dependency_is_option(dependency) || !strpbrk(line->specifier, "=<") ||
            framework_of_project(line->project) || pins_is_python(dependency))
            continue;
        bool is_blamed = texts_have(&complaint->projects, line->project);
        if (is_overruled ? !is_blamed && !nvidia_component_of(line->project, true)
                         : !is_blamed || !blames_framework ||
                               !evidence_is_companion(line->project, framework))
            continue;
        project_note(project, &project->changed, dependency->place, "%s%s gives way to --%s",
                     line->project, line->specifier, plan->request->framework);
        line->specifier = "";
        is_changed = true;
    }
    return is_changed;
}

bool plan_widen(struct solve *solve)
{
    struct plan *plan = solve->plan;
    const struct complaint *complaint = &solve->complaint;
    bool is_named = false;
    if (!plan->choice.stack)
        return false;
    LIST_EACH (project, &complaint->projects)
        is_named |= framework_of_project(project) == plan->choice.stack->framework;
    if (plan->request->framework && free_overruled_pins(plan, complaint, is_named))
        return true;
    if (plan->search.stage == SEARCH_WIDE || !plan->choice.range || !is_named)
        return false;
    plan->search.stage++;
    return true;
}

bool plan_try_another_python(struct solve *solve)
{
    struct plan *plan = solve->plan;
    const struct complaint *complaint = &solve->complaint;
    struct plan_search *search = &plan->search;
    const char *present = plan->choice.python;
    if (!present || texts_have(&search->tried_pythons, present) ||
        (!complaint->is_about_python && search->tried_pythons.count == 0))
        return false;
    LIST_ADD(plan->read.arena, &search->tried_pythons, present);
    if (!complaint->is_about_python && !search->best_python)
        search->best_python = present;
    LIST_EACH (python, &plan->choice.pythons) {
        if (!texts_have(&search->tried_pythons, python)) {
            plan->python = python;
            return true;
        }
    }
    /* The complaint to report is the one about the Python that came nearest. */
    plan->python = search->best_python ? search->best_python : search->tried_pythons.items[0];
    return !text_equal(plan->python, present);
}

/* The same packages on the Python before are likelier to work than far older ones on this. */
bool plan_try_older_python(struct solve *solve)
{
    struct plan *plan = solve->plan;
    const char *present = plan->choice.python;
    if (!present || solve->excluded.count == 0 || plan->search.tried_pythons.count)
        return false;
    const char *older = arena_format(solve->arena, "3.%d", version_part(present, 1) - 1);
    if (!texts_have(&plan->choice.pythons, older) ||
        (plan->choice.stack && !version_range_holds(plan->choice.stack->python, older)))
        return false;
    LIST_ADD(solve->arena, &plan->search.tried_pythons, present);
    plan->search.best_python = present;
    plan->python = older;
    return true;
}

bool plan_explain_need(struct plan *plan, const struct complaint *complaint, struct error *err)
{
    LIST_EACH (need, &complaint->needs) {
        if (!plan->choice.range || !*need->requirement.specifier ||
            framework_of_project(need->requirement.project) != plan->choice.stack->framework)
            continue;
        plan_ask_for_conda_builds(plan);
        auto_error struct error why = { 0 };
        struct project project = project_copy(&plan->read);
        struct choice_request request = { plan->choice.stack->framework, &plan->request->node,
                                          .needed =
                                              need_for(plan, need->by, need->requirement.specifier),
                                          .offers = &plan->offers };
        if (choice_make(&project, &request, &(struct choice){ 0 }, &why) < 0) {
            error_add_line(err, "%s", why.message);
            return true;
        }
    }
    return false;
}
