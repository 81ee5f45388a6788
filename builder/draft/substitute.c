#include "draft/substitute.h"

#include "common/versions.h"
#include "draft/pins.h"

#define TF32_VARIABLE "NVIDIA_TF32_OVERRIDE"

/* Returns what the project's files alone would get. If they leave the release open, or have a later
 * one, it is the own build of the release that was chosen. */
static struct choice find_own(const struct project *project, struct choice_request request,
                              const struct choice *choice)
{
    struct project files = project_copy(project);
    struct choice own = { 0 };
    files.dependencies = (struct dependencies){ 0 };
    LIST_EACH (dependency, &project->dependencies) {
        if (!dependency_is_option(dependency))
            LIST_ADD(project->arena, &files.dependencies, dependency);
    }
    request.framework = choice->stack->framework;
    request.node = &(struct gpu_node){ 0 };
    request.wants_own_build = true;
    /* The solver chose among the releases that an option or the nodes had left. */
    if (files.dependencies.count < project->dependencies.count)
        request.needed = NULL;
    if (choice_make(&files, &request, &own, IGNORE_ERROR) == 0 &&
        version_compare(own.stack->version, choice->stack->version) <= 0)
        return own;
    return (struct choice){ choice->stack->release, .version = choice->version,
                            .cuda = choice->is_other_build ? NULL : choice->cuda };
}

/* TF32 keeps 10 of a float's 23 bits, and is the default from CUDA 11 on. */
static void turn_off_tf32(struct project *project)
{
    struct pairs variables = { 0 };
    LIST_EACH (variable, &project->variables) {
        if (text_equal(variable->key, TF32_VARIABLE))
            return;
    }
    LIST_EXTEND(project->arena, &variables, &project->variables);
    LIST_ADD(project->arena, &variables,
             ARENA_NEW(project->arena, struct pair, TF32_VARIABLE, "0"));
    project->variables = variables;
    project_note(project, &project->reasons, "TF32",
                 "it is off, because the stack that was asked for had none; it is faster and less "
                 "exact, and \"" TF32_VARIABLE
                 "\": \"1\" in the recipe's \"variables\" turns it on");
}

static void warn_of_breaks(struct project *project, const struct choice *own,
                           const struct choice *choice)
{
    LIST_EACH (release, &choice->releases) {
        if (release->breaks && version_compare(release->version, own->stack->version) > 0 &&
            version_compare(release->version, choice->stack->version) <= 0)
            project_note(project, &project->warnings,
                         arena_format(project->arena, "since %s %s", release->framework->title,
                                      release->version),
                         "%s", release->breaks);
    }
}

static void warn_of_engine(struct project *project)
{
    LIST_EACH (use, &project->code.beyond_engine)
        project_note(project, &project->warnings, use->key,
                     "the engine lacks %s%s, so this code will stop on a GPU node",
                     strchr(use->value, ' ') ? "" : "the operation ", use->value);
}

void substitute_describe(const struct choice_request *request, const struct choice *choice,
                         struct draft *draft)
{
    struct project *project = draft->project;
    struct arena *arena = project->arena;
    const struct stack *stack = choice->stack;
    const char *title = stack->framework->title;
    draft->summary =
        arena_format(arena, "%s %s on CUDA %s%s%s", title, pins_release_of(arena, choice->version),
                     choice_cuda(choice), stack->how ? ", " : "", stack->how ? stack->how : "");
    if (stack->recipe->engine.count)
        warn_of_engine(project);
    if (!choice->is_other_build && request->node->gpus.count == 0 &&
        (stack->builds.count || stack->index_cuda))
        project_note(project, &project->reasons, "GPUs",
                     "this is the release's own build; --gpu would find one for newer GPUs");
    struct choice own = find_own(project, *request, choice);
    if (!choice->is_other_build && text_equal(own.stack->version, stack->version))
        return;
    const char *own_cuda = project->cuda ? project->cuda : choice_cuda(&own);
    draft->asked = arena_format(arena, "%s %s on CUDA %s", title, own.version, own_cuda);
    project_note(project, &project->changed, "the stack", "%s becomes %s", draft->asked,
                 draft->summary);
    /* TensorFlow 1 had no TF32, whatever CUDA a project names. */
    if (stack->recipe->engine.count ||
        (version_part(own_cuda, 0) < 11 && version_part(choice_cuda(choice), 0) >= 11))
        turn_off_tf32(project);
    warn_of_breaks(project, &own, choice);
}
