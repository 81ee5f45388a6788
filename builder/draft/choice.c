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
    struct dependencies limits; /* These specifiers of the framework's version are in force. */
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

/* Returns all the specifiers that hold for this Python, as one. */
static struct requirement join_limits(const struct choosing *choosing, const char *python)
{
    struct arena *arena = choosing->project->arena;
    struct texts specifiers = { 0 };
    LIST_EACH (limit, &choosing->limits) {
        if (marker_holds(limit->requirement.marker, python))
            LIST_ADD(arena, &specifiers, limit->requirement.specifier);
    }
    return (struct requirement){ .specifier = texts_join(arena, &specifiers, ",") };
}

static const char *find_pin(const struct choosing *choosing, const char *python)
{
    LIST_EACH (limit, &choosing->limits) {
        if (marker_holds(limit->requirement.marker, python) &&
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
    struct requirement wanted = join_limits(choosing, python);
    const char *pin = find_pin(choosing, python), *last = json_get_text(stack->last_for, python),
               *newest = last ? last : pins_framework_of(arena, stack->recipe).version;
    if (pin && version_compare(pin, newest) != 0)
        return stacks_find(&choosing->stacks, stack->framework->name, pin) == stack &&
                       requirement_allows(&wanted, pin)
                   ? pin
                   : NULL;
    if (requirement_allows(&wanted, newest))
        return newest;
    for (int patch = version_part(newest, 2) - 1; patch >= 0; patch--) {
        const char *version = arena_format(arena, "%s.%d", pins_release_of(arena, newest), patch);
        if (requirement_allows(&wanted, version) && !stacks_why_avoided(stack, version) &&
            stacks_find(&choosing->stacks, stack->framework->name, version) == stack)
            return version;
    }
    return NULL;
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
    LIST_EACH (python, &pythons) {
        if (choose_version(choosing, stack, python))
            LIST_ADD(project->arena, &choice->pythons, python);
    }
    if (pythons.count)
        choice->python = choice->pythons.count ? choice->pythons.items[0] : pythons.items[0];
    const char *python = choice->python ? choice->python : usual;
    choice->version = choose_version(choosing, stack, python);
    judge(choosing, NULL, choice);
    /* The makers' build for the project's CUDA is taken if it is asked for, or if PyPI's will not
     * run. */
    if (stack->framework->builds && cuda_release_find(cuda) &&
        !text_equal(cuda, stack->recipe->cuda) &&
        (project->cuda_is_a_build ||
         (text_equal(choice->fit.runs, "no") && find_pin(choosing, python))))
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

static bool any_stack_fits(const struct choosing *choosing)
{
    LIST_EACH (stack, &choosing->stacks) {
        const struct choice *choice = try_stack(choosing, stack);
        if (choice->version && !find_objection(choosing, choice))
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
    if (limit->is_inferred ? any_stack_fits(choosing)
                           : any_stack_is_allowed(choosing, limit->is_hint))
        return;
    choosing->limits = before;
    if (limit->is_inferred) {
        project_note(project, &project->warnings, limit->place,
                     "this names %s%s, but no such release fits the nodes and the requirements",
                     limit->requirement.project, limit->requirement.specifier);
        return;
    }
    /* The build that went with an overruled pin may not exist for another release. */
    if (!limit->is_hint)
        project->cuda_is_a_build = false;
    project_note(project, limit->is_hint ? &project->warnings : &project->changed, limit->place,
                 "%s %s%s, but %s", limit->is_hint ? "this goes with" : "the file asks for",
                 limit->requirement.project, limit->requirement.specifier,
                 before.count ? arena_format(project->arena, "%s decides", before.items[0]->place)
                              : "the table has no such release for this Python");
}

static void gather_limits(struct choosing *choosing)
{
    struct arena *arena = choosing->project->arena;
    struct dependencies options = { 0 }, pins = { 0 }, weaker = { 0 },
                        hints = evidence_limits(choosing->project, choosing->framework);
    LIST_EACH (dependency, &choosing->project->dependencies) {
        if (dependency->kind != DEPENDENCY_CONDA && dependency->kind != DEPENDENCY_FROM_SOURCE &&
            *dependency->requirement.specifier &&
            framework_of_project(dependency->requirement.project) == choosing->framework)
            LIST_ADD(arena, dependency_is_option(dependency) ? &options : &pins, dependency);
    }
    choosing->limits = options.count ? options : pins;
    if (options.count)
        weaker = pins;
    LIST_EXTEND(arena, &weaker, &hints);
    if (!any_stack_is_allowed(choosing, false))
        return;
    LIST_EACH (limit, &weaker)
        add_if_possible(choosing, limit);
    if (choosing->request->needed)
        LIST_ADD(arena, &choosing->limits, choosing->request->needed);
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
    if (other && !choosing->request->needed)
        error_add_line(err, "The newest release that fits is %s. To take it: --%s %s",
                       other->version, name, other->version);
    return -1;
}

/* Keeps the stacks that take the preferred Python. Of those it keeps the ones that have the
 * project's CUDA, or else the ones that would accept it. */
static struct choices keep_preferred(const struct choosing *choosing, const struct choices *all)
{
    struct project *project = choosing->project;
    struct choices choices = { 0 }, same = { 0 }, near = { 0 };
    const char *cuda = project->cuda;
    LIST_EACH (choice, all) {
        if (text_equal(choice->python, choosing->request->python))
            LIST_ADD(project->arena, &choices, choice);
    }
    if (choices.count == 0)
        choices = *all;
    LIST_EACH (choice, &choices) {
        const char *own = choice->stack->recipe->cuda;
        if (cuda && (text_equal(own, cuda) ||
                     (!strchr(cuda, '.') && version_part(own, 0) == version_part(cuda, 0))))
            LIST_ADD(project->arena, &same, choice);
        if (cuda && version_range_holds(choice->stack->cuda, cuda))
            LIST_ADD(project->arena, &near, choice);
    }
    struct choices kept = same.count ? same : near.count ? near : choices;
    if (kept.count < choices.count)
        project_note(project, &project->reasons, "CUDA",
                     "%s asks for %s, and only the releases that go with it are considered",
                     project->cuda_pin->place, cuda);
    return kept;
}

static const struct choice *choose_by_date(const char *day, const struct choices *choices)
{
    const struct choice *chosen = choices->items[0];
    LIST_EACH (choice, choices) {
        if (!day || !choice->stack->released || strcmp(choice->stack->released, day) <= 0)
            chosen = choice;
    }
    return chosen;
}

/* Returns a version specifier for the releases among `choices`. Unless the request is wide, it ends
 * with the chosen one, because a solver takes the highest that it may. */
static const char *describe_range(const struct choosing *choosing, const struct choices *choices,
                                  const struct choice *chosen)
{
    struct arena *arena = choosing->project->arena;
    struct texts clauses = texts_split(arena, join_limits(choosing, chosen->python).specifier, ",");
    const char *last = choices->items[choices->count - 1]->version;
    const char *end =
        choosing->request->is_wide
            ? arena_format(arena, "<%d.%d", version_part(last, 0), version_part(last, 1) + 1)
            : arena_format(arena, "<=%s", chosen->version);
    texts_add_all(arena, &clauses,
                  arena_format(arena, ">=%s", pins_release_of(arena, choices->items[0]->version)),
                  end, NULL);
    size_t next = 0;
    LIST_EACH (stack, &choosing->stacks) {
        if (next < choices->count && choices->items[next]->stack == stack)
            next++;
        else if (next > 0 && next < choices->count)
            LIST_ADD(arena, &clauses, arena_format(arena, "!=%s.*", stack->version));
    }
    return texts_join(arena, &clauses, ",");
}

static void avoid_broken(struct project *project, struct choice *choice)
{
    const char *pinned = choice->version, *reason = stacks_why_avoided(choice->stack, pinned);
    if (!reason)
        return;
    choice->version = pins_framework_of(project->arena, choice->stack->recipe).version;
    project_note(project, &project->changed, "the framework", "%s %s becomes %s: %s",
                 choice->stack->framework->name, pinned, choice->version, reason);
}

static void explain(const struct choosing *choosing, const struct choices *choices,
                    const struct choice *choice)
{
    struct project *project = choosing->project;
    const struct framework *framework = choosing->framework;
    const char *day = choosing->request->day, *released = choice->stack->released,
               *cuda = choice->cuda ? choice->cuda : choice->stack->recipe->cuda;
    const char *how = "the newest that fits";
    if (choosing->request->needed)
        how = "what uv chose for the project's packages";
    else if (choices->count == 1)
        how = "the only release that fits";
    else if (day && released && strcmp(released, day) > 0)
        how = arena_format(project->arena, "the earliest after %s that fits", day);
    else if (day)
        how = arena_format(project->arena, "from the newest release by %s that fits", day);
    const char *limits = choosing->request->needed ? "" : limits_text(choosing);
    project_note(project, &project->reasons, framework->title, "%s is %s%s%s", choice->version, how,
                 *limits ? " " : "", limits);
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
    struct choices fitting = { 0 };
    if (stacks_load(arena, &all, err) < 0)
        return -1;
    LIST_EACH (stack, &all) {
        if (stack->framework == choosing.framework)
            LIST_ADD(arena, &choosing.stacks, stack);
    }
    gather_limits(&choosing);
    LIST_EACH (stack, &choosing.stacks) {
        struct choice *tried = try_stack(&choosing, stack);
        if (tried->version && !find_objection(&choosing, tried))
            LIST_ADD(arena, &fitting, tried);
    }
    if (fitting.count == 0)
        return explain_failure(&choosing, err);
    struct choices preferred = keep_preferred(&choosing, &fitting);
    *choice = *choose_by_date(request->day, &preferred);
    struct texts pythons = { 0 };
    LIST_EXTEND(arena, &pythons, &choice->pythons);
    for (size_t i = fitting.count; i-- > 0;)
        LIST_EXTEND(arena, &pythons, &fitting.items[i]->pythons);
    choice->pythons = texts_distinct(arena, &pythons);
    LIST_EACH (stack, &choosing.stacks)
        choice->is_newest = choice->stack == stack; /* The stacks are in order of release. */
    if (!find_pin(&choosing, choice->python))
        choice->range = describe_range(&choosing, request->is_wide ? &fitting : &preferred, choice);
    avoid_broken(project, choice);
    explain(&choosing, &preferred, choice);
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
