#include "workflows/plan_needs.h"

#include "draft/evidence.h"
#include "draft/neighbours.h"
#include "packaging/pypi.h"

static struct texts list_present(const struct solve *solve)
{
    struct arena *arena = solve->arena;
    struct texts names = inferred_list_declared(&solve->plan->read);
    LIST_EXTEND(arena, &names, &solve->sources);
    LIST_EACH (package, &solve->shared)
        LIST_ADD(arena, &names, solve_project_of(arena, package));
    LIST_EACH (package, &solve->solution) {
        if (!solve_omits(solve, package->name))
            LIST_ADD(arena, &names, package->name);
    }
    return names;
}

bool plan_take_framework(struct solve *solve)
{
    struct plan *plan = solve->plan;
    if (plan->has_stack || plan->request->no_framework)
        return false;
    LIST_EACH (package, &solve->solution) {
        const struct framework *framework = framework_of_project(package->name);
        if (framework && (!plan->brought || !framework->is_often_a_dependency))
            plan->brought = framework;
    }
    if (!plan->brought)
        return false;
    plan->needs_reading = true;
    plan->search = (struct plan_search){ 0 };
    plan->python = plan->glibc = NULL;
    return true;
}

bool plan_add_imported(struct solve *solve)
{
    struct texts present = list_present(solve);
    return inferred_release(&solve->plan->needed, &present);
}

bool plan_add_imported_to_conda(struct solve *solve)
{
    return !solve_needs_uv(solve) && plan_add_imported(solve);
}

bool plan_add_compilers(struct solve *solve)
{
    if (solve->recipe->compilers || !solve->recipe->cuda || solve->plan->compiling)
        return false;
    struct texts present = list_present(solve);
    solve->plan->compiling = neighbours_find_compiling(&present);
    return solve->plan->compiling;
}

/* The last one goes first, because the project's instructions come before its imports. */
static struct dependency *find_blamed(const struct solve *solve, bool has_version)
{
    const struct dependencies *all = &solve->plan->read.dependencies;
    const struct stack *stack = solve->plan->choice.stack;
    for (size_t i = all->count; i-- > 0;) {
        struct dependency *dependency = all->items[i];
        const char *name = pypi_project(solve->arena, dependency->requirement.project);
        if (dependency->is_inferred && !dependency->is_held && !dependency->is_given_up &&
            (*dependency->requirement.specifier || !has_version) &&
            !(stack && framework_of_project(name) == stack->framework) &&
            texts_have(&solve->complaint.projects, name))
            return dependency;
    }
    return NULL;
}

static void note_lost_version(struct solve *solve, const struct dependency *dependency)
{
    struct project *project = &solve->plan->read;
    project_note(project, &project->changed, dependency->place,
                 "%s loses its version: it cannot be installed with the rest",
                 requirement_print(solve->arena, &dependency->requirement));
}

static bool give_up_framework_hint(struct solve *solve)
{
    struct project *project = &solve->plan->read;
    const struct stack *stack = solve->plan->choice.stack;
    struct dependency *hint = stack ? evidence_mention(project, stack->framework) : NULL;
    bool is_blamed = false;
    LIST_EACH (name, &solve->complaint.projects)
        is_blamed |= hint && framework_of_project(name) == stack->framework;
    if (!is_blamed)
        return false;
    hint->is_given_up = true;
    note_lost_version(solve, hint);
    return true;
}

bool plan_give_up_inferred(struct solve *solve)
{
    struct project *project = &solve->plan->read;
    struct dependency *blamed = find_blamed(solve, true);
    if (blamed) {
        note_lost_version(solve, blamed);
        blamed->requirement.specifier = "";
        blamed->conda_spec = blamed->requirement.project;
        return true;
    }
    if (give_up_framework_hint(solve))
        return true;
    blamed = find_blamed(solve, false);
    if (!blamed)
        return false;
    blamed->is_given_up = true;
    project_note(project, &project->warnings, blamed->place,
                 "%s is needed here, but cannot be installed with the rest; --with %s shows why",
                 blamed->requirement.project, blamed->requirement.project);
    return true;
}
