#include "draft/choice.h"

#include "common/cuda_releases.h"
#include "draft/evidence.h"
#include "draft/pins.h"
#include "packaging/marker.h"

struct choosing {
    struct project *project;
    const struct choice_request *request;
    const struct framework *framework;
    struct stacks stacks;
    struct dependencies limits; /* These count, of those on the framework's version. */
};
DEFINE_LIST(choices, struct choice *);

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

/* Lists the Pythons that the project allows: the preferred one, the usual one, then the newest. */
static struct texts list_pythons(const struct project *project, const char *preferred,
                                 const char *usual, struct version_range range)
{
    struct texts all = { 0 }, allowed = { 0 };
    LIST_ADD(project->arena, &all,
             preferred && version_range_holds(range, preferred) ? preferred : NULL);
    LIST_ADD(project->arena, &all, usual);
    for (int minor = version_part(range.newest, 1); minor >= version_part(range.oldest, 1); minor--)
        LIST_ADD(project->arena, &all, arena_format(project->arena, "3.%d", minor));
    LIST_EACH (release, &all)
        LIST_ADD(project->arena, &allowed, allows_python(project, release) ? release : NULL);
    return texts_distinct(project->arena, &allowed);
}

/* Returns a patch release that all limits allow: the stack's own, or one that is pinned. */
static const char *choose_version(const struct choosing *choosing, const struct stack *stack,
                                  const char *python)
{
    const char *version = pins_framework_of(choosing->project->arena, stack->recipe).version;
    LIST_EACH (limit, &choosing->limits) {
        const char *exact = marker_holds(limit->requirement.marker, python)
                                ? requirement_exact(&limit->requirement)
                                : NULL;
        if (exact && stacks_find(&choosing->stacks, stack->framework->name, exact) == stack &&
            version_compare(exact, version) != 0)
            version = exact;
    }
    LIST_EACH (limit, &choosing->limits) {
        if (marker_holds(limit->requirement.marker, python) &&
            !requirement_allows(&limit->requirement, version))
            return NULL;
    }
    return version;
}

static void judge(const struct choosing *choosing, const char *cuda, struct choice *choice)
{
    struct arena *arena = choosing->project->arena;
    struct recipe recipe = *choice->stack->recipe;
    recipe.cuda = cuda ? cuda : recipe.cuda;
    choice->cuda = cuda;
    choice->needs = node_fit_needs_unsolved(arena, cuda ? NULL : choice->stack->key, &recipe);
    choice->fit = node_fit_judge(arena, choosing->request->node, choice->needs);
}

/* `version` is NULL if the limits rule the stack out, and `python` if the project's Python does. */
static struct choice *try_stack(const struct choosing *choosing, const struct stack *stack)
{
    const struct project *project = choosing->project;
    const char *usual = pins_python_of(project->arena, stack->recipe), *cuda = project->cuda;
    struct choice *choice = ARENA_NEW(project->arena, struct choice, .stack = stack);
    struct texts pythons = list_pythons(project, choosing->request->python, usual, stack->python);
    LIST_EACH (python, &pythons)
        LIST_ADD(project->arena, &choice->pythons,
                 choose_version(choosing, stack, python) ? python : NULL);
    choice->python = choice->pythons.count ? choice->pythons.items[0]
                     : pythons.count       ? pythons.items[0]
                                           : NULL;
    choice->version = choose_version(choosing, stack, choice->python ? choice->python : usual);
    judge(choosing, NULL, choice);
    /* The makers' build for the project's CUDA is taken if it is asked for, or if PyPI's will not
     * run. */
    if (stack->framework->builds && cuda_release_find(cuda) &&
        !text_equal(cuda, stack->recipe->cuda) &&
        (project->cuda_is_a_build ||
         (text_equal(choice->fit.runs, "no") && choosing->limits.count &&
          requirement_exact(&choosing->limits.items[0]->requirement))))
        judge(choosing, cuda, choice);
    return choice;
}

/* Returns why the stack will not do, or NULL. */
static const char *find_objection(const struct choosing *choosing, const struct choice *choice)
{
    struct arena *arena = choosing->project->arena;
    const struct stack *stack = choice->stack;
    const struct cuda_release *release =
        cuda_release_find(choice->cuda ? choice->cuda : stack->recipe->cuda);
    if (!choice->python)
        return arena_format(arena, "needs Python %s to %s", stack->python.oldest,
                            stack->python.newest);
    if (!text_equal(choice->fit.runs, "no"))
        return NULL;
    if (choice->fit.code)
        return choice->fit.why;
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

static bool any_stack_is_allowed(const struct choosing *choosing, bool with_python)
{
    LIST_EACH (stack, &choosing->stacks) {
        const struct choice *choice = try_stack(choosing, stack);
        if (choice->version && (choice->python || !with_python))
            return true;
    }
    return false;
}

/* A weaker limit counts only if the stronger ones leave room for it. */
static void add_if_possible(struct choosing *choosing, struct dependency *limit)
{
    struct project *project = choosing->project;
    struct dependencies before = { 0 };
    LIST_EXTEND(project->arena, &before, &choosing->limits);
    LIST_ADD(project->arena, &choosing->limits, limit);
    if (any_stack_is_allowed(choosing, limit->is_hint))
        return;
    choosing->limits = before;
    project_note(project, limit->is_hint ? &project->warnings : &project->changed, limit->place,
                 "%s %s%s, but %s", limit->is_hint ? "this goes with" : "the file asks for",
                 limit->requirement.project, limit->requirement.specifier,
                 before.count ? arena_format(project->arena, "%s decides", before.items[0]->place)
                              : "the table has no such release for this Python");
}

static void gather_limits(struct choosing *choosing)
{
    struct arena *arena = choosing->project->arena;
    struct dependencies options = { 0 }, pins = { 0 }, hints = { 0 },
                        more = evidence_limits(choosing->project, choosing->framework);
    LIST_EACH (dependency, &choosing->project->dependencies) {
        bool is_limit = dependency->kind != DEPENDENCY_CONDA &&
                        dependency->kind != DEPENDENCY_FROM_SOURCE &&
                        *dependency->requirement.specifier;
        if (is_limit &&
            framework_of_project(dependency->requirement.project) == choosing->framework)
            LIST_ADD(arena,
                     dependency->is_hint                ? &hints
                     : dependency_is_option(dependency) ? &options
                                                        : &pins,
                     dependency);
    }
    choosing->limits = options.count ? options : pins;
    LIST_EXTEND(arena, &hints, &more);
    if (!any_stack_is_allowed(choosing, false))
        return;
    for (size_t i = 0; options.count && i < pins.count; i++)
        add_if_possible(choosing, pins.items[i]);
    LIST_EACH (hint, &hints)
        add_if_possible(choosing, hint);
}

/* Releases that fail for one reason share a line. They come newest first. */
struct objections {
    struct buffer text;
    const char *reason, *newest, *oldest;
};

static void add_objection(struct objections *all, const char *version, const char *reason)
{
    if (all->reason && !text_equal(all->reason, reason))
        buffer_format(&all->text, "\n  %s%s%s: %s", all->oldest,
                      all->oldest == all->newest ? "" : " to ",
                      all->oldest == all->newest ? "" : all->newest, all->reason);
    if (!text_equal(all->reason, reason))
        all->newest = version;
    all->reason = reason;
    all->oldest = version;
}

static const char *limits_text(const struct choosing *choosing)
{
    struct arena *arena = choosing->project->arena;
    struct texts wanted = { 0 };
    LIST_EACH (limit, &choosing->limits)
        LIST_ADD(arena, &wanted,
                 arena_format(arena, "%s%s (%s)", limit->requirement.project,
                              limit->requirement.specifier, limit->place));
    wanted = texts_distinct(arena, &wanted);
    return texts_join(arena, &wanted, " and ");
}

static int explain_failure(const struct choosing *choosing, struct error *err)
{
    struct arena *arena = choosing->project->arena;
    struct objections objections = { 0 };
    struct texts versions = { 0 };
    const struct stack *other = NULL;
    const char *name = choosing->framework->name;
    for (size_t i = choosing->stacks.count; i-- > 0;) {
        const struct choice *choice = try_stack(choosing, choosing->stacks.items[i]);
        const char *objection = find_objection(choosing, choice);
        if (choice->version)
            add_objection(&objections, choice->stack->version, objection);
        else if (!objection && !other)
            other = choice->stack;
    }
    LIST_EACH (stack, &choosing->stacks)
        LIST_ADD(arena, &versions, stack->version);
    if (!objections.reason)
        return error_set(
            err,
            "no release in the table satisfies %s.\nThe table has %s.\n--%s VERSION overrules the "
            "files. For another release, start from the nearest and edit the recipe.",
            limits_text(choosing), texts_join(arena, &versions, ", "), name);
    add_objection(&objections, NULL, NULL);
    error_set(err, "no %s fits:%s", choosing->framework->title, buffer_text(&objections.text));
    buffer_free(&objections.text);
    if (choosing->limits.count)
        error_add_line(err, "The others are ruled out by %s.", limits_text(choosing));
    return other ? error_add_line(err, "The newest release that would is %s. To take it: --%s %s",
                                  other->version, name, other->version)
                 : -1;
}

/* Keeps the stacks that have the project's CUDA, or else those that would accept it. */
static void prefer_cuda(struct project *project, struct choices *choices)
{
    struct choices same = { 0 }, near = { 0 };
    const char *cuda = project->cuda;
    LIST_EACH (choice, choices) {
        const char *own = choice->stack->recipe->cuda;
        bool is_same = cuda && (strchr(cuda, '.') ? text_equal(own, cuda)
                                                  : version_part(own, 0) == version_part(cuda, 0));
        LIST_ADD(project->arena, &same, is_same ? choice : NULL);
        LIST_ADD(project->arena, &near,
                 cuda && version_range_holds(choice->stack->cuda, cuda) ? choice : NULL);
    }
    struct choices kept = same.count ? same : near.count ? near : *choices;
    if (kept.count < choices->count)
        project_note(project, &project->reasons, "CUDA",
                     "%s asks for %s, and only the releases that go with it are considered",
                     project->cuda_pin->place, cuda);
    *choices = kept;
}

static const struct choice *choose_by_date(const struct choosing *choosing,
                                           const struct choices *choices)
{
    const char *day = choosing->request->day;
    const struct choice *chosen = choices->items[0];
    LIST_EACH (choice, choices)
        chosen = !day || !choice->stack->released || strcmp(choice->stack->released, day) <= 0
                     ? choice
                     : chosen;
    return chosen;
}

static void avoid_broken(struct project *project, struct choice *choice)
{
    JSON_EACH (patch, choice->stack->avoid) {
        const char *pinned = choice->version;
        if (version_compare(json_key(patch), pinned) != 0 && !text_matches(pinned, json_key(patch)))
            continue;
        choice->version = pins_framework_of(project->arena, choice->stack->recipe).version;
        project_note(project, &project->changed, "the framework", "%s %s becomes %s: %s",
                     choice->stack->framework->name, pinned, choice->version, json_text(patch));
    }
}

static void explain(const struct choosing *choosing, const struct choices *choices,
                    const struct choice *choice)
{
    struct project *project = choosing->project;
    const struct framework *framework = choosing->framework;
    const char *day = choosing->request->day, *released = choice->stack->released,
               *cuda = choice->cuda ? choice->cuda : choice->stack->recipe->cuda;
    const char *how =
        choices->count == 1 ? "the only release that fits"
        : !day              ? "the newest that fits"
        : released && strcmp(released, day) > 0
            ? arena_format(project->arena, "the earliest after %s that fits", day)
            : arena_format(project->arena, "from the newest release by %s that fits", day);
    project_note(project, &project->reasons, framework->title, "%s is %s%s%s", choice->version, how,
                 choosing->limits.count ? " " : "", limits_text(choosing));
    if (project->cuda && strchr(project->cuda, '.') && !text_equal(project->cuda, cuda))
        project_note(
            project, &project->changed, project->cuda_pin->place,
            "CUDA %s becomes %s, which goes with this %s%s", project->cuda, cuda, framework->title,
            framework->builds ? "; a pin such as torch==2.4.1+cu118 takes another build" : "");
    LIST_EACH (limit, &choosing->limits) {
        const char *bound = text_after(limit->requirement.specifier, ">=");
        if (!day && bound && !dependency_is_option(limit) && choices->count > 1 &&
            version_part(bound, 0) < version_part(choice->version, 0))
            project_note(project, &project->warnings, limit->place,
                         "this was written when %s %d was current, and gets %s; --as-of DATE or "
                         "--%s %d takes a release of that time",
                         framework->title, version_part(bound, 0), choice->version, framework->name,
                         version_part(bound, 0));
    }
}

int choice_make(struct project *project, const struct choice_request *request,
                struct choice *choice, struct error *err)
{
    struct arena *arena = project->arena;
    struct choosing choosing = { project, request,
                                 .framework = request->framework ? request->framework
                                                                 : evidence_framework(project) };
    struct stacks all = { 0 };
    struct choices choices = { 0 };
    if (stacks_load(arena, &all, err) < 0)
        return -1;
    LIST_EACH (stack, &all)
        LIST_ADD(arena, &choosing.stacks, stack->framework == choosing.framework ? stack : NULL);
    gather_limits(&choosing);
    LIST_EACH (stack, &choosing.stacks) {
        struct choice *tried = try_stack(&choosing, stack);
        LIST_ADD(arena, &choices,
                 tried->version && !find_objection(&choosing, tried) ? tried : NULL);
    }
    if (choices.count == 0)
        return explain_failure(&choosing, err);
    prefer_cuda(project, &choices);
    *choice = *choose_by_date(&choosing, &choices);
    avoid_broken(project, choice);
    explain(&choosing, &choices, choice);
    return 0;
}

int choice_without_framework(struct project *project, const struct choice_request *request,
                             struct choice *choice, struct error *err)
{
    /* Python 3.6 was the usual one in 2018, and each later year has the next. */
    static const struct version_range range = { "3.5", "3.14" };
    int minor = request->day ? version_part(request->day, 0) - 2012 : 12;
    const char *usual = arena_format(project->arena, "3.%d",
                                     minor < 6    ? 6
                                     : minor > 12 ? 12
                                                  : minor);
    *choice = (struct choice){ .pythons = list_pythons(project, request->python, usual, range) };
    if (choice->pythons.count == 0)
        return error_set(err, "the project allows no Python from %s to %s; --python overrules it",
                         range.oldest, range.newest);
    choice->python = choice->pythons.items[0];
    return 0;
}
