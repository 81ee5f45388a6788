#include "draft/choice.h"

#include "common/cuda_releases.h"
#include "packaging/pypi.h"

static struct recipe_framework find_pin(struct arena *arena, const struct recipe *recipe,
                                        const struct framework *framework, const char *package)
{
    const struct recipe_file *file = recipe_find_file(recipe, package);
    if (file)
        return (struct recipe_framework){ framework->name, file->version, NULL };
    LIST_EACH (text, &recipe->pip) {
        auto_error struct error ignored = { 0 };
        struct requirement line;
        if (requirement_parse(arena, text, &line, &ignored) == 0 &&
            text_equal(line.project, package) && requirement_exact(&line))
            return (struct recipe_framework){ framework->name, requirement_exact(&line), text };
    }
    return (struct recipe_framework){ 0 };
}

struct recipe_framework choice_framework_of(struct arena *arena, const struct recipe *recipe)
{
    struct recipe_framework found = { 0 };
    for (const struct framework *framework = frameworks; framework->name; framework++) {
        for (const char *const *package = framework->pypi; !found.name && *package; package++)
            found = find_pin(arena, recipe, framework, *package);
    }
    return found;
}

static const char *release_of(struct arena *arena, const char *version)
{
    return arena_format(arena, "%d.%d", version_part(version, 0), version_part(version, 1));
}

const char *choice_python_of(struct arena *arena, const struct recipe *recipe)
{
    LIST_EACH (spec, &recipe->conda) {
        if (text_equal(pypi_project(arena, spec), "python") && strchr(spec, '.'))
            return release_of(arena, spec + strcspn(spec, "0123456789"));
    }
    return NULL;
}

bool choice_is_python(const struct dependency *dependency)
{
    return text_equal(dependency->requirement.project, "python");
}

bool choice_allows_python(const struct dependency *dependency, const char *release)
{
    const char *exact = requirement_exact(&dependency->requirement);
    auto_free char *late = text_format("%s.99", release);
    return exact ? version_range_holds((struct version_range){ release, release }, exact)
                 : requirement_allows(&dependency->requirement, release) ||
                       requirement_allows(&dependency->requirement, late);
}

static bool all_allow_python(const struct project *project, const char *release)
{
    LIST_EACH (dependency, &project->dependencies) {
        if (choice_is_python(dependency) && !choice_allows_python(dependency, release))
            return false;
    }
    return true;
}

/* Returns the stack's usual Python, or else the newest that the project allows, or NULL. */
static const char *choose_python(const struct project *project, const struct stack *stack)
{
    const char *usual = choice_python_of(project->arena, stack->recipe);
    if (all_allow_python(project, usual))
        return usual;
    for (int minor = version_part(stack->python.newest, 1);
         minor >= version_part(stack->python.oldest, 1); minor--) {
        const char *release = arena_format(project->arena, "3.%d", minor);
        if (all_allow_python(project, release))
            return release;
    }
    return NULL;
}

/* Returns a patch release that all `limits` allow: the stack's own, or one that is pinned. */
static const char *choose_version(struct arena *arena, const struct dependencies *limits,
                                  const struct stack *stack)
{
    const char *version = choice_framework_of(arena, stack->recipe).version;
    LIST_EACH (limit, limits) {
        const char *exact = requirement_exact(&limit->requirement);
        if (exact && text_equal(release_of(arena, exact), stack->version) &&
            version_compare(exact, version) != 0)
            version = exact;
    }
    LIST_EACH (limit, limits) {
        if (!requirement_allows(&limit->requirement, version))
            return NULL;
    }
    return version;
}

/* Returns why the stack will not do. Otherwise it fills in `choice` and returns NULL. */
static const char *find_objection(const struct project *project, const struct stack *stack,
                                  const struct gpu_node *node, struct choice *choice)
{
    struct arena *arena = project->arena;
    const struct catalogue_entry *needs = node_fit_needs_unsolved(arena, stack->key, stack->recipe);
    const struct cuda_release *release = cuda_release_find(stack->recipe->cuda);
    *choice = (struct choice){ stack, choose_python(project, stack),
                               .fit = node_fit_judge(arena, node, needs) };
    if (!choice->python)
        return arena_format(arena, "needs Python %s to %s", stack->python.oldest,
                            stack->python.newest);
    if (!text_equal(choice->fit.runs, "no"))
        return NULL;
    if (choice->fit.code)
        return choice->fit.why;
    if (text_equal(node_fit_judge(arena, &(struct gpu_node){ .glibc = node->glibc }, needs).runs,
                   "no"))
        return arena_format(arena, "needs glibc %s", needs->glibc);
    return arena_format(arena, "needs driver %s",
                        release->compatible_driver ? release->compatible_driver
                                                   : recipe_driver(stack->recipe));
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

static int find_framework(const struct project *project, const char **name, struct error *err)
{
    const struct framework *chosen = frameworks;
    const char *place = NULL;
    LIST_EACH (dependency, &project->dependencies) {
        const struct framework *framework = framework_named(dependency->requirement.project);
        if (!framework || dependency->kind != DEPENDENCY_PIP ||
            (place && framework->is_often_a_dependency))
            continue;
        if (place && framework != chosen && !chosen->is_often_a_dependency)
            return error_set(err,
                             "%s asks for %s and %s for %s. A bundle has one CUDA; say whose with "
                             "--%s or --%s",
                             place, chosen->name, dependency->place, framework->name, chosen->name,
                             framework->name);
        chosen = framework;
        place = dependency->place;
    }
    *name = chosen->name;
    return 0;
}

static int explain_unknown(struct arena *arena, const struct dependencies *limits,
                           const struct stacks *stacks, struct error *err)
{
    struct texts versions = { 0 }, wanted = { 0 };
    LIST_EACH (stack, stacks)
        LIST_ADD(arena, &versions, stack->version);
    LIST_EACH (dependency, limits)
        LIST_ADD(arena, &wanted,
                 arena_format(arena, "%s (%s)", requirement_print(arena, &dependency->requirement),
                              dependency->place));
    return error_set(err,
                     "no release in the table satisfies %s.\nThe table has %s.\nFor another, "
                     "start from the nearest and edit the recipe.",
                     texts_join(arena, &wanted, " and "), texts_join(arena, &versions, ", "));
}

static void avoid_broken(struct project *project, struct choice *choice)
{
    JSON_EACH (patch, choice->stack->avoid) {
        if (version_compare(json_key(patch), choice->version) != 0)
            continue;
        choice->version = choice_framework_of(project->arena, choice->stack->recipe).version;
        project_note(project, &project->changed, "the framework", "%s %s becomes %s: %s",
                     choice->stack->framework->name, json_key(patch), choice->version,
                     json_text(patch));
    }
}

int choice_make(struct project *project, const char *framework, const struct gpu_node *node,
                struct choice *choice, struct error *err)
{
    struct arena *arena = project->arena;
    struct stacks all = { 0 }, stacks = { 0 };
    struct dependencies limits = { 0 };
    if ((!framework && find_framework(project, &framework, err) < 0) ||
        stacks_load(arena, &all, err) < 0)
        return -1;
    LIST_EACH (known, &all) {
        if (text_equal(known->framework->name, framework))
            LIST_ADD(arena, &stacks, known);
    }
    LIST_EACH (dependency, &project->dependencies) {
        if (dependency->kind != DEPENDENCY_CONDA && dependency->kind != DEPENDENCY_FROM_SOURCE &&
            text_equal(dependency->requirement.project, framework))
            LIST_ADD(arena, &limits, dependency);
    }

    struct objections objections = { 0 };
    const struct stack *stack = NULL, *other = NULL;
    for (size_t i = stacks.count; i-- > 0;) {
        stack = stacks.items[i];
        const char *version = choose_version(arena, &limits, stack);
        const char *objection = find_objection(project, stack, node, choice);
        if (version && !objection) {
            choice->version = version;
            avoid_broken(project, choice);
            buffer_free(&objections.text);
            return 0;
        }
        if (version)
            add_objection(&objections, stack->version, objection);
        else if (!objection && !other)
            other = stack;
    }
    if (!stack || !objections.reason)
        return explain_unknown(arena, &limits, &stacks, err);
    add_objection(&objections, NULL, NULL);
    error_set(err, "no %s fits:%s", stack->framework->title, buffer_text(&objections.text));
    buffer_free(&objections.text);
    return other ? error_add_line(err, "The newest release that would is %s.", other->version) : -1;
}
