/* This explains why no release fits, and names the nearest that does. */
#include "draft/choosing.h"
#include "draft/evidence.h"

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

const char *choosing_describe_limits(const struct choosing *choosing)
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

/* Returns the first release that fits, from the newest that the limits allow upwards, and then
 * downwards. A build from the makers' index does not count, because that was not asked. */
static const struct choice *find_nearest(struct choosing choosing, size_t allowed)
{
    struct choice_request request = *choosing.request;
    struct offers offers = *request.offers;
    size_t count = choosing.stacks.count;
    offers.lacks_index = true;
    request.offers = &offers;
    choosing.request = &request;
    /* No option helps code that needs what a later release lacks. */
    struct dependencies limits = choosing.limits;
    choosing.limits = (struct dependencies){ 0 };
    LIST_EACH (limit, &limits) {
        if (limit->place == choosing.project->code.tensorflow_1)
            LIST_ADD(choosing.project->arena, &choosing.limits, limit);
    }
    for (size_t step = 0; step < 2 * count; step++) {
        size_t turn = step % count, i = allowed + turn < count ? allowed + turn : count - 1 - turn;
        const struct choice *choice = choosing_try(&choosing, choosing.stacks.items[i]);
        if (choice->version && !choice->cuda && !choosing_find_objection(&choosing, choice) &&
            (node_fit_is_good(choice->fit) || step >= count))
            return choice;
    }
    return NULL;
}

static void offer_nearest(const struct choosing *choosing, size_t allowed, struct error *err)
{
    struct arena *arena = choosing->project->arena;
    struct choosing free_to_move = *choosing;
    struct project project = project_copy(choosing->project);
    struct texts moving = { 0 };
    /* The option overrules a build such as +cu111 too. */
    project.cuda_is_a_build = false;
    free_to_move.project = &project;
    const struct choice *nearest = find_nearest(free_to_move, allowed);
    const char *python = "";
    if (!nearest) {
        project.dependencies = (struct dependencies){ 0 };
        nearest = find_nearest(free_to_move, allowed);
        python = nearest ? arena_format(arena, " --python %s", nearest->python) : "";
    }
    if (!nearest)
        return;
    const struct stack *stack = nearest->stack;
    const char *name = choosing->framework->name, *day = choosing->request->day,
               *version = stack->release == choosing->stacks.items[allowed] ? nearest->version
                                                                            : stack->version;
    LIST_EACH (dependency, &choosing->project->dependencies) {
        const struct requirement *line = &dependency->requirement;
        if (evidence_is_companion(line->project, choosing->framework) && *line->specifier)
            LIST_ADD(arena, &moving, arena_format(arena, "%s%s", line->project, line->specifier));
    }
    /* The option does not overrule any other package that requires a release. */
    if (choosing->request->needed && moving.count == 0)
        return;
    LIST_ADD(arena, &moving, "any pin that conflicts with it");
    if (day && stack->released && strcmp(stack->released, day) > 0)
        LIST_ADD(arena, &moving, arena_format(arena, "the date, to %s", stack->released));
    error_add_line(err, "The nearest release that fits is %s. To take it: --%s %s%s", version, name,
                   version, python);
    if (choosing->limits.count && !dependency_is_option(choosing->limits.items[0]))
        error_add_line(err, "With it will move: %s.", texts_join(arena, &moving, "; "));
}

void choosing_offer_promised(const struct choosing *choosing, const struct choice *choice)
{
    size_t allowed = 0;
    while (choosing->stacks.items[allowed] != choice->stack->release)
        allowed++;
    const struct choice *nearest = find_nearest(*choosing, allowed);
    if (nearest && node_fit_is_good(nearest->fit))
        project_note(choosing->project, &choosing->project->warnings, "GPUs",
                     "%s is not promised to run on them; the nearest release that is: --%s %s",
                     choice->version, choosing->framework->name, nearest->stack->version);
}

int choosing_refuse(const struct choosing *choosing, struct error *err)
{
    struct arena *arena = choosing->project->arena;
    struct objections objections = { 0 };
    struct texts versions = { 0 };
    size_t allowed = 0;
    const char *name = choosing->framework->name;
    for (size_t i = choosing->stacks.count; i-- > 0;) {
        const struct choice *choice = choosing_try(choosing, choosing->stacks.items[i]);
        if (!choice->version)
            continue;
        allowed = objections.reason ? allowed : i;
        add_objection(&objections, choice->stack->version,
                      choosing_find_objection(choosing, choice));
    }
    LIST_EACH (stack, &choosing->stacks)
        LIST_ADD(arena, &versions, stack->version);
    if (!objections.reason)
        return error_set(
            err,
            "no release in the table satisfies %s.\nThe table has %s.\n--%s VERSION overrules the "
            "files. For another release, start from the nearest and edit the recipe.",
            choosing_describe_limits(choosing), texts_join(arena, &versions, ", "), name);
    add_objection(&objections, NULL, NULL);
    error_set(err, "no %s fits:%s", choosing->framework->title, buffer_text(&objections.text));
    buffer_free(&objections.text);
    if (choosing->limits.count)
        error_add_line(err, "The others are ruled out by %s.", choosing_describe_limits(choosing));
    offer_nearest(choosing, allowed, err);
    const struct stack *newest = choosing->stacks.items[choosing->stacks.count - 1];
    if (stacks_why_no_cuda(arena, newest, newest->version, choosing->project->platform))
        error_add_line(err, "Use x86-64 nodes (--platform x86_64), or add --no-framework to run it "
                            "on the CPU alone.");
    return -1;
}
