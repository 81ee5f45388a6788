#include "workflows/plan_builds.h"

#include "draft/evidence.h"
#include "draft/pins.h"
#include "solve/releases.h"
#include "solve/uv.h"

static bool ask_channel(struct plan *plan, const struct texts *names)
{
    struct solve solve = plan->solving->shared;
    solve.recipe = &(struct recipe){ .platform = plan->read.platform };
    const struct json *records = solve_list_builds(&solve, names);
    LIST_EACH (name, names) {
        if (records)
            map_put(solve.arena, &plan->offers.conda, name, records);
    }
    return records;
}

bool plan_ask_for_conda_builds(struct plan *plan)
{
    struct project project = project_copy(&plan->read);
    const struct framework *framework = framework_named(plan->request->framework);
    if (!framework)
        framework = plan->brought ? plan->brought : evidence_framework(&project);
    struct texts names = { 0 };
    if (!framework->conda[0] || plan->request->node.gpus.count == 0 || plan->offers.conda.count)
        return false;
    plan->offers.companions = offers_list_companions(&project, framework);
    LIST_ADD(project.arena, &names, framework->conda[0]);
    LIST_EXTEND(project.arena, &names, &plan->offers.companions);
    return solving_is_at_hand(plan->solving) &&
           solving_provide(plan->solving, false, IGNORE_ERROR) == 0 && ask_channel(plan, &names);
}

bool plan_take_conda_build(struct solve *solve)
{
    struct plan *plan = solve->plan;
    struct arena *arena = solve->arena;
    const struct stack *stack = plan->choice.stack;
    if (!stack || !stack->conda_build || map_get(&plan->offers.extensions, stack->version))
        return false;
    struct pairs *extensions = arena_alloc(arena, sizeof(*extensions));
    struct texts names = { 0 };
    plan->offers.companions = offers_list_companions(&plan->read, stack->framework);
    LIST_ADD(arena, &names, stack->framework->conda[0]);
    LIST_EACH (package, &solve->solution) {
        bool is_framework = framework_of_project(package->name) == stack->framework;
        if (is_framework && !text_equal(pins_release_of(arena, package->version), stack->version))
            return false;
        /* A source archive is compiled against the bundle's own build. */
        if (is_framework || package->is_source || text_ends(package->file->name, "-any.whl") ||
            !evidence_implies(package->name, stack->framework) || solve_omits(solve, package->name))
            continue;
        LIST_ADD(arena, extensions, ARENA_NEW(arena, struct pair, package->name, package->version));
        LIST_ADD(arena, &names, package->name);
    }
    map_put(arena, &plan->offers.extensions, stack->version, extensions);
    ask_channel(plan, &names);
    return true;
}

bool plan_give_up_index(struct solve *solve)
{
    struct plan *plan = solve->plan;
    if (!plan->choice.is_other_build || !plan->choice.cuda)
        return false;
    struct release_query query = { solve->request->python, .glibc = solve->request->glibc };
    const char *pin = pins_framework_of(solve->arena, plan->recipe).requirement;
    plan->offers.lacks_index = !releases_find(solve, query, pin);
    return plan->offers.lacks_index;
}
