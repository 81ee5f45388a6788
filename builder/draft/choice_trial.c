/* This finds the build, patch and Python of one release that suit the project and the nodes. */
#include "common/cuda_releases.h"
#include "draft/choosing.h"
#include "draft/pins.h"
#include "packaging/marker.h"

/* An option overrules the files. */
static bool allows_python(const struct project *project, const char *release)
{
    bool by_option = true, by_files = true, has_option = false;
    LIST_EACH (dependency, &project->dependencies) {
        if (!pins_is_python(dependency))
            continue;
        has_option |= dependency_is_option(dependency);
        *(dependency_is_option(dependency) ? &by_option : &by_files) &=
            pins_allow_python(dependency, release);
    }
    return has_option ? by_option : by_files;
}

struct texts choosing_list_pythons(const struct project *project, const char *preferred,
                                   const char *usual, struct version_range range)
{
    struct arena *arena = project->arena;
    struct texts all = { 0 }, allowed = { 0 };
    if (preferred && version_range_holds(range, preferred))
        LIST_ADD(arena, &all, preferred);
    LIST_ADD(arena, &all, usual);
    for (int minor = version_part(range.newest, 1); minor >= version_part(range.oldest, 1); minor--)
        LIST_ADD(arena, &all, arena_format(arena, "3.%d", minor));
    LIST_EACH (release, &all) {
        if (allows_python(project, release))
            LIST_ADD(arena, &allowed, release);
    }
    return texts_distinct(arena, &allowed);
}

struct requirement choosing_join_limits(const struct choosing *choosing, const char *python)
{
    struct arena *arena = choosing->project->arena;
    struct texts specifiers = { 0 };
    LIST_EACH (limit, &choosing->limits) {
        if (marker_holds(limit->requirement.marker, choosing->project->platform, python))
            LIST_ADD(arena, &specifiers, limit->requirement.specifier);
    }
    return (struct requirement){ .specifier = texts_join(arena, &specifiers, ",") };
}

const char *choosing_find_pin(const struct choosing *choosing, const char *python)
{
    LIST_EACH (limit, &choosing->limits) {
        if (marker_holds(limit->requirement.marker, choosing->project->platform, python) &&
            requirement_exact(&limit->requirement))
            return requirement_exact(&limit->requirement);
    }
    return NULL;
}

/* Returns the stack's pinned patch release, or else its newest that is allowed, or NULL. */
static const char *choose_version(const struct choosing *choosing, const struct stack *stack,
                                  const char *python)
{
    struct arena *arena = choosing->project->arena;
    const struct offers *offers = choosing->request->offers;
    struct requirement wanted = choosing_join_limits(choosing, python);
    const char *pin = choosing_find_pin(choosing, python),
               *last = json_get_text(stack->last_for, python),
               *newest = last ? last : pins_framework_of(arena, stack->recipe).version;
    if (pin && version_compare(pin, newest) != 0)
        return stacks_find(&choosing->stacks, stack->framework->name, pin) == stack->release &&
                       requirement_allows(&wanted, pin) && offers_have(offers, stack, pin, python)
                   ? pin
                   : NULL;
    if (requirement_allows(&wanted, newest) && offers_have(offers, stack, newest, python))
        return newest;
    for (int patch = version_part(newest, 2) - 1; patch >= 0; patch--) {
        const char *version = arena_format(arena, "%s.%d", pins_release_of(arena, newest), patch);
        if (requirement_allows(&wanted, version) && !stacks_why_avoided(stack, version) &&
            stacks_find(&choosing->stacks, stack->framework->name, version) == stack->release &&
            offers_have(offers, stack, version, python))
            return version;
    }
    return NULL;
}

static void judge(const struct choosing *choosing, const char *cuda, struct choice *choice)
{
    struct arena *arena = choosing->project->arena;
    struct recipe recipe = *choice->stack->recipe;
    recipe.cuda = cuda ? cuda : recipe.cuda;
    recipe.platform = choosing->project->platform;
    choice->cuda = cuda;
    choice->needs = node_fit_needs_unsolved(arena, cuda ? NULL : choice->stack->key, &recipe);
    choice->fit = node_fit_judge(arena, choosing->request->node, choice->needs);
}

static struct choice *try_build(const struct choosing *choosing, const struct stack *stack)
{
    const struct project *project = choosing->project;
    const char *usual = pins_python_of(project->arena, stack->recipe);
    struct choice *choice = ARENA_NEW(project->arena, struct choice, .stack = stack);
    struct texts pythons =
        choosing_list_pythons(project, choosing->request->python, usual, stack->python);
    LIST_EACH (python, &pythons) {
        if (choose_version(choosing, stack, python))
            LIST_ADD(project->arena, &choice->pythons, python);
    }
    if (pythons.count)
        choice->python = choice->pythons.count ? choice->pythons.items[0] : pythons.items[0];
    const char *python = choice->python ? choice->python : usual;
    choice->version = choose_version(choosing, stack, python);
    judge(choosing, NULL, choice);
    return choice;
}

static struct choice *try_index(const struct choosing *choosing, const struct choice *own,
                                const char *cuda)
{
    struct choice *choice = arena_duplicate(choosing->project->arena, own, sizeof(*own));
    judge(choosing, cuda, choice);
    return choice;
}

/* A project that pins CUDA 11 was written for GPUs that CUDA 10 does not know. */
static bool lowers_cuda(const struct choosing *choosing, const struct choice *choice)
{
    const struct stack *stack = choice->stack;
    const char *pinned = choosing->project->cuda;
    return pinned && version_part(pinned, 0) >= 11 && !choice->cuda &&
           version_part(stack->recipe->cuda, 0) < 11 && (stack->builds.count || stack->index_cuda);
}

/* uv picks a patch by the companions' wheels, which conda-forge's build does not use. */
static struct choosing without_solvers_patch(const struct choosing *choosing)
{
    struct arena *arena = choosing->project->arena;
    struct choosing looser = *choosing;
    looser.limits = (struct dependencies){ 0 };
    LIST_EACH (limit, &choosing->limits) {
        struct dependency *copy = arena_duplicate(arena, limit, sizeof(*limit));
        const char *exact = requirement_exact(&limit->requirement);
        if (limit == choosing->request->needed && exact)
            copy->requirement.specifier =
                arena_format(arena, "==%s.*", pins_release_of(arena, exact));
        LIST_ADD(arena, &looser.limits, copy);
    }
    return looser;
}

/* The builds whose files have been measured come before those of the makers' index. */
static struct choices list_other_builds(const struct choosing *choosing, const struct choice *own)
{
    struct arena *arena = choosing->project->arena;
    const struct stack *release = own->stack;
    const char *pinned = choosing->project->cuda;
    struct choosing looser = without_solvers_patch(choosing);
    struct choices others = { 0 };
    LIST_EACH (build, &release->builds)
        LIST_ADD(arena, &others, try_build(build->conda_build ? &looser : choosing, build));
    if (!release->framework->builds || choosing->request->offers->lacks_index)
        return others;
    if (release->index_cuda)
        LIST_ADD(arena, &others, try_index(choosing, own, release->index_cuda));
    else if (cuda_release_find(pinned) && text_equal(own->fit.runs, "no") &&
             choosing_find_pin(choosing, own->python))
        LIST_ADD(arena, &others, try_index(choosing, own, pinned));
    return others;
}

struct choice *choosing_try(const struct choosing *choosing, const struct stack *release)
{
    const struct project *project = choosing->project;
    struct choice *own = try_build(choosing, release), *best = own;
    if (release->framework->builds && project->cuda_is_a_build &&
        cuda_release_find(project->cuda) && !text_equal(project->cuda, release->recipe->cuda))
        best = try_index(choosing, own, project->cuda);
    /* The table's other builds are all for x86-64. */
    if (!own->version || !own->python || project->platform != &platform_x86_64 ||
        choosing->request->wants_own_build ||
        (node_fit_is_good(best->fit) && !lowers_cuda(choosing, best)))
        return best;
    struct choices others = list_other_builds(choosing, own);
    LIST_EACH (other, &others) {
        other->is_other_build = true;
        if (!other->version)
            own->lacks_build = true;
        else if (node_fit_is_good(other->fit))
            return other;
        else if (!text_equal(other->fit.runs, "no") && choosing_find_objection(choosing, best))
            best = other;
    }
    /* Where the GPU is no obstacle to another build, the driver or glibc is the one to name. */
    LIST_EACH (other, &others) {
        if (text_equal(best->fit.runs, "no") && own->fit.code && other->version && !other->fit.code)
            best = other;
    }
    return best;
}

const char *choosing_find_objection(const struct choosing *choosing, const struct choice *choice)
{
    struct arena *arena = choosing->project->arena;
    const struct stack *stack = choice->stack;
    const struct cuda_release *release = cuda_release_find(choice_cuda(choice));
    /* Whether the makers' own index has a build that was asked for is left to the solver. */
    const char *no_cuda =
        choice->cuda && version_part(choice->cuda, 0) >= 12
            ? NULL
            : stacks_why_no_cuda(arena, stack, choice->version, choosing->project->platform);
    if (no_cuda)
        return no_cuda;
    if (!choice->python)
        return arena_format(arena, "needs Python %s to %s", stack->python.oldest,
                            stack->python.newest);
    const char *lack = choice->lacks_build ? ", and conda-forge offers no CUDA 11 build of it for "
                                             "the project's Python and packages"
                                           : "";
    if (!choosing->request->wants_own_build && lowers_cuda(choosing, choice))
        return arena_format(arena, "PyPI's is for CUDA %s, where %s asks for %s%s", release->name,
                            choosing->project->cuda_pin->place, choosing->project->cuda, lack);
    if (!text_equal(choice->fit.runs, "no"))
        return NULL;
    if (choice->fit.code)
        return arena_format(arena, "%s%s", choice->fit.why, lack);
    if (text_equal(node_fit_judge(arena,
                                  &(struct gpu_node){ .glibc = choosing->request->node->glibc },
                                  choice->needs)
                       .runs,
                   "no"))
        return arena_format(arena, "needs glibc %s", choice->needs->glibc);
    return arena_format(arena, "needs driver %s",
                        release->compatible_driver ? release->compatible_driver
                        : choice->cuda             ? release->driver
                                                   : recipe_driver(stack->recipe));
}
