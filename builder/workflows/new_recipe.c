#include "workflows/new_recipe.h"

#include <ctype.h>

#include "bundle/output.h"
#include "common/versions.h"
#include "draft/choice.h"
#include "draft/draft.h"
#include "draft/names.h"

/* "2.10" stands for every 2.10.x, as it does in speech. */
static int add_version(struct project *project, const char *name, const char *typed,
                       struct error *err)
{
    struct arena *arena = project->arena;
    const char *option = arena_format(arena, "--%s", name), *limit = typed;
    struct requirement requirement;
    if (text_equal(typed, "latest"))
        limit = "";
    else if (isdigit((unsigned char)*typed))
        limit = arena_format(arena, "==%s%s", typed,
                             text_matches(typed, "*.*.*") || strchr(typed, '*') ? "" : ".*");
    if (requirement_parse(arena, arena_format(arena, "%s %s", name, limit), &requirement, err) <
            0 ||
        requirement.url || requirement.marker || *requirement.extras)
        return error_usage(err, "%s needs a version such as 2.10, not '%s'", option, typed);
    project_add(project, DEPENDENCY_PIP, option, requirement);
    return 0;
}

static int read_project(const struct new_request *request, struct project *project,
                        struct error *err)
{
    if ((request->framework &&
         add_version(project, request->framework, request->framework_version, err) < 0) ||
        (request->python && add_version(project, "python", request->python, err) < 0))
        return -1;
    LIST_EACH (path, &request->environments) {
        if (project_read_file(project, "-f", path, err) < 0)
            return -1;
    }
    LIST_EACH (path, &request->requirements) {
        if (project_read_file(project, "-r", path, err) < 0)
            return -1;
    }
    return project_translate(project, err);
}

static int start_from_table(const struct new_request *request, struct draft *draft,
                            struct node_fit *fit, struct error *err)
{
    struct choice choice;
    if (choice_make(draft->project, request->framework, &request->node, &choice, err) < 0)
        return -1;
    draft->document = choice.stack->document;
    draft->base = choice.stack->recipe;
    draft->python = choice.python;
    draft->version = choice.version;
    draft->summary =
        arena_format(draft->project->arena, "%s %s on CUDA %s", choice.stack->framework->title,
                     choice.stack->version, draft->base->cuda);
    *fit = choice.fit;
    return 0;
}

static int start_from_recipe(const struct new_request *request, struct draft *draft,
                             struct node_fit *fit, struct error *err)
{
    struct arena *arena = draft->project->arena;
    struct recipe *base = NULL;
    const char *python = request->python, *theirs = NULL, *ours = NULL;
    if (python && !text_matches(python, "3.[0-9]*"))
        return error_usage(err, "with --like, --python needs a release such as 3.9");
    if (recipe_load(arena, request->like, &base, err) < 0 ||
        (base->path && file_absolute(arena, base->path, &theirs, err) < 0) ||
        file_absolute(arena, draft->path, &ours, err) < 0)
        return -1;
    if (text_equal(theirs, ours))
        return error_usage(err, "a recipe cannot extend itself; choose another NAME");
    *fit = node_fit_judge(arena, &request->node,
                          node_fit_needs_unsolved(arena, base->path ? NULL : base->name, base));
    if (text_equal(fit->runs, "no"))
        return error_set(
            err, "%s does not fit: %s. Without --like, the newest stack that does is chosen",
            base->name, fit->why);
    draft->base = base;
    draft->python = python ? arena_format(arena, "3.%d", version_part(python, 1)) : NULL;
    return 0;
}

int new_recipe_run(struct arena *arena, const struct new_request *request,
                   struct new_result *result, struct error *err)
{
    const char *name = request->name, *text = NULL;
    const struct gpu_node *node = &request->node;
    *result = (struct new_result){ .project.arena = arena };
    struct draft draft = { &result->project, .path = text_ends(name, ".json")
                                                         ? name
                                                         : arena_format(arena, "%s.json", name) };
    if (text_ends(draft.path, ".lock.json") || *path_base(draft.path) == '.' ||
        *draft.path == '-' || !text_is_printable(name))
        return error_usage(err, "that cannot name a recipe; choose a plain name, such as 'lab'");
    if (file_exists(draft.path) && !request->force)
        return error_set(err, "'%s' exists already; --force replaces it", draft.path);
    if (read_project(request, &result->project, err) < 0 ||
        (request->like ? start_from_recipe : start_from_table)(request, &draft, &result->fit, err) <
            0)
        return -1;
    if (!text_equal(node->glibc, draft.base->glibc))
        draft.glibc = node->glibc;
    if (!gpu_node_is_described(node))
        result->fit = (struct node_fit){ 0 };
    if (draft_compose(&draft, &text, &result->recipe, err) < 0)
        return -1;
    return output_write(
        &(struct output){ draft.path, text,
                          .otherwise = request->force ? OUTPUT_REPLACE : OUTPUT_REFUSE },
        err);
}
