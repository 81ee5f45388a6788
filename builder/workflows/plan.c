#include "workflows/plan.h"

#include <ctype.h>

#include "common/versions.h"
#include "draft/draft.h"
#include "draft/evidence.h"
#include "draft/names.h"
#include "draft/substitute.h"
#include "recipe/recipe_keys.h"
#include "workflows/add_packages.h"
#include "workflows/plan_builds.h"
#include "workflows/plan_date.h"

/* Most setup.py that refuse a new Python were written for this one. */
#define OLD_PYTHON "3.7"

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

static int read_options(const struct plan_request *request, struct project *project,
                        struct error *err)
{
    if ((request->framework &&
         add_version(project, request->framework, request->framework_version, err) < 0) ||
        (request->python && add_version(project, "python", request->python, err) < 0) ||
        add_packages_read_options(project, &request->overrides, &request->omitted, err) < 0)
        return -1;
    if (request->as_of && !recipe_is_day(request->as_of))
        return error_usage(err, "--as-of needs a day such as 2020-06-30, not '%s'", request->as_of);
    project_select(project, &request->extras, &request->groups);
    return 0;
}

static int read_checkout(const struct plan_checkout *checkout, struct project *project,
                         struct error *err)
{
    LIST_EACH (line, &checkout->conda) {
        if (project_read_conda_spec(project, line->key, line->value, err) < 0)
            return -1;
    }
    LIST_EACH (line, &checkout->pip) {
        if (project_read_pip_line(project, checkout->folder, line->key, line->value, err) < 0)
            return -1;
    }
    if (checkout->python)
        project->python = checkout->python;
    return 0;
}

static int read_files(const struct plan_request *request, struct project *project,
                      struct error *err)
{
    LIST_EACH (path, &request->environments) {
        if (project_read(project, "-f", path, err) < 0)
            return -1;
    }
    LIST_EACH (path, &request->requirements) {
        if (project_read(project, "-r", path, err) < 0)
            return -1;
    }
    LIST_EACH (spec, &request->conda) {
        if (project_read_conda_spec(project, "--conda", spec, err) < 0)
            return -1;
    }
    if (request->checkout && read_checkout(request->checkout, project, err) < 0)
        return -1;
    return add_packages_read(project, "--with", &request->with, err);
}

/* Without files to read, the user wants a stack. */
static bool wants_stack(struct plan *plan)
{
    const struct plan_request *request = plan->request;
    if (request->no_framework)
        return false;
    if (request->like || plan->read.bundle || plan->brought ||
        (request->requirements.count + request->environments.count == 0 && !request->checkout) ||
        evidence_has_framework(&plan->read))
        return true;
    project_note(&plan->read, &plan->read.reasons, "framework",
                 "none, because the project shows no sign of one; --tensorflow, --torch or --jax "
                 "adds one");
    return false;
}

void plan_presume_imports(struct plan *plan)
{
    struct texts declared = inferred_list_declared(&plan->read);
    inferred_release(&plan->needed, &declared);
}

const struct platform *plan_platform(const struct plan *plan)
{
    auto_arena struct arena *arena = arena_new();
    const struct plan_request *request = plan->request;
    const struct platform *platform = request->node.platform;
    struct recipe *base = NULL;
    if (!platform)
        platform = lock_platform_beside(plan->path);
    if (!platform && request->like && recipe_load(arena, request->like, &base, IGNORE_ERROR) == 0)
        platform = base->platform;
    return platform ? platform : platform_host();
}

static int read_once(struct plan *plan, struct error *err)
{
    plan->read = (struct project){ plan->solving->options->arena, .reader = &plan->solving->reader,
                                   .may_be_empty = plan->request->checkout != NULL,
                                   .platform = plan_platform(plan) };
    plan->solving->reader.platform = plan->read.platform;
    if (read_options(plan->request, &plan->read, err) < 0 ||
        read_files(plan->request, &plan->read, err) < 0 ||
        project_check_selection(&plan->read, err) < 0)
        return -1;
    plan->needs_reading = false;
    plan->has_stack = wants_stack(plan);
    plan_date_by_commit(plan);
    project_translate(&plan->read, plan->has_stack);
    plan->needed = inferred_add(&plan->read, plan->has_stack);
    if (!plan->is_solving)
        plan_presume_imports(plan);
    return 0;
}

int plan_read(struct plan *plan, struct error *err)
{
    struct project_reader *reader = &plan->solving->reader;
    const char *python = plan->request->python;
    auto_error struct error again = { 0 };
    step_begin("Reading the project");
    if (read_once(plan, err) == 0)
        return 0;
    if (reader->release || !reader->setup_failed || interrupt_signal())
        return -1;
    reader->release = python && text_matches(python, "3.[0-9]*") ? python : OLD_PYTHON;
    return read_once(plan, &again);
}

static const char *preferred_python(const struct plan *plan)
{
    return plan->python ? plan->python : plan->read.python;
}

static int start_from_table(struct plan *plan, struct draft *draft, struct error *err)
{
    struct choice *choice = &plan->choice;
    const struct framework *named = framework_named(plan->request->framework);
    struct choice_request request = {
        named ? named : plan->brought, &plan->request->node, plan->as_of,
        preferred_python(plan),        plan->search.needed,  plan->search.stage == SEARCH_WIDE,
        .offers = &plan->offers
    };
    if (plan->request->checkout)
        request.kept = plan->request->checkout->kept;
    if (choice_make(draft->project, &request, choice, err) < 0) {
        /* The refusal should name a release whose build can be had. */
        if (!plan_ask_for_conda_builds(plan))
            return -1;
        *draft->project = project_copy(&plan->read);
        return start_from_table(plan, draft, err);
    }
    /* Until uv has named the extensions, it solves with the wheels. */
    const struct stack *stack = choice->stack;
    if (stack->conda_build &&
        (!plan->is_solving || map_get(&plan->offers.extensions, stack->version)))
        draft->from_conda =
            offers_list_specs(&plan->offers, draft->project, stack, choice->version);
    draft->freed = choice->freed;
    draft->document = choice->stack->document;
    draft->base = choice->stack->recipe;
    draft->python = choice->python;
    draft->version = choice->version;
    draft->cuda = choice->cuda;
    substitute_describe(&request, choice, draft);
    return 0;
}

static int start_from_python(struct plan *plan, struct draft *draft, struct error *err)
{
    struct arena *arena = draft->project->arena;
    struct choice_request request = { .node = &plan->request->node,
                                      plan->as_of,
                                      preferred_python(plan) };
    struct json *document = NULL;
    struct recipe *base = NULL;
    if (choice_without_framework(draft->project, &request, &plan->choice, err) < 0)
        return -1;
    const char *text = arena_format(
        arena, "{\"format\": 1, \"conda\": [\"python=%s\", \"pip\", \"libstdcxx\", \"tzdata\"]}",
        plan->choice.python);
    if (json_parse(arena, "python", bytes_of_text(text), &document, err) < 0 ||
        recipe_from_json(arena, "python", document, &base, err) < 0)
        return -1;
    draft->document = document;
    draft->base = base;
    draft->python = plan->choice.python;
    draft->summary = arena_format(arena, "Python %s, with no framework", draft->python);
    return 0;
}

static int start_from_recipe(struct plan *plan, const char *like, struct draft *draft,
                             struct error *err)
{
    struct arena *arena = draft->project->arena;
    struct choice *choice = &plan->choice;
    struct recipe *base = NULL;
    const char *python = plan->request->python, *theirs = NULL, *ours = NULL;
    if (python && !text_matches(python, "3.[0-9]*"))
        return error_usage(err, "with --like, --python needs a release such as 3.9");
    if (recipe_load_for(arena, like, plan->read.platform, &base, err) < 0 ||
        (base->path && file_absolute(arena, base->path, &theirs, err) < 0) ||
        file_absolute(arena, draft->path, &ours, err) < 0)
        return -1;
    if (text_equal(theirs, ours))
        return error_usage(err, "a recipe cannot extend itself; choose another NAME");
    if (!base->path && base->platform != plan->read.platform)
        return error_set(err,
                         "%s is for %s alone. Without --like, the newest stack for %s is chosen",
                         base->name, base->platform->title, plan->read.platform->title);
    choice->needs = node_fit_needs_unsolved(arena, base->path ? NULL : base->name, base);
    choice->fit = node_fit_judge(arena, &plan->request->node, choice->needs);
    if (text_equal(choice->fit.runs, "no"))
        return error_set(
            err, "%s does not fit: %s. Without --like, the newest stack that does is chosen",
            base->name, choice->fit.why);
    draft->base = base;
    draft->python = python ? arena_format(arena, "3.%d", version_part(python, 1)) : NULL;
    return 0;
}

static int start_draft(struct plan *plan, struct draft *draft, struct error *err)
{
    const char *like = plan->request->like;
    /* The bundle's directory alone would mean a NAME.json beside it, which may have changed. */
    if (!like && plan->read.bundle)
        like = arena_format(plan->read.arena, "%s/share/tfbundle/recipe.json", plan->read.bundle);
    if (like)
        return start_from_recipe(plan, like, draft, err);
    if (!plan->has_stack)
        return start_from_python(plan, draft, err);
    return start_from_table(plan, draft, err);
}

/* Packages from before the framework's release may not work with it. A project's own date is never
 * before a release that it pins, whatever day the table gives for another patch. */
static void settle_date(struct plan *plan, struct draft *draft)
{
    struct project *project = &plan->project;
    const struct stack *stack = plan->choice.stack;
    bool is_own = plan->dated_by && !plan->choice.range && !plan->request->framework;
    if (plan->as_of && stack && stack->released && !is_own &&
        strcmp(stack->released, plan->as_of) > 0) {
        draft->as_of = stack->released;
        project_note(project, &project->reasons, "date",
                     "packages are taken as of %s, and not %s, because %s %s came out only then",
                     draft->as_of, plan->as_of, stack->framework->title, stack->version);
    } else if (plan->dated_by) {
        project_note(project, &project->reasons, "date",
                     "packages are taken as of %s, %s; --as-of chooses another", plan->as_of,
                     plan->dated_by);
    }
}

int plan_draft(struct plan *plan, struct error *err)
{
    const struct plan_request *request = plan->request;
    const char *glibc = request->node.glibc ? request->node.glibc : plan->glibc;
    plan->project = project_copy(&plan->read);
    struct draft draft = { &plan->project,
                           plan->path,
                           .as_of = plan->as_of,
                           .gpus = request->node.gpus,
                           .imports = inferred_list_imports(&plan->read),
                           .compiling = plan->compiling,
                           .compilers = request->compilers,
                           .additions = request->checkout ? request->checkout->recipe_keys : NULL };
    if (start_draft(plan, &draft, err) < 0)
        return -1;
    settle_date(plan, &draft);
    if (glibc && (glibc == plan->glibc ? version_compare(glibc, draft.base->glibc) > 0
                                       : !text_equal(glibc, draft.base->glibc)))
        draft.glibc = glibc;
    if (draft.glibc && draft.glibc == plan->glibc)
        project_note(
            &plan->project, &plan->project.warnings, "glibc",
            "the nodes need %s, because some wheels do; if yours have an older one, give --glibc",
            glibc);
    if (plan->python && text_equal(plan->python, draft.python))
        project_note(&plan->project, &plan->project.reasons, "Python",
                     "%s suits the pins best; --python chooses another", draft.python);
    if (!gpu_node_is_described(&request->node))
        plan->choice.fit = (struct node_fit){ 0 };
    return draft_compose(&draft, &plan->text, &plan->recipe, err);
}

const char *plan_gpus(const struct plan *plan)
{
    const struct catalogue_entry *needs = plan->choice.needs;
    if (!needs || !plan->recipe->cuda)
        return NULL;
    struct arena *arena = plan->read.arena;
    return arena_format(arena, "%s%s", node_fit_describe_gpus(arena, needs),
                        needs->stack.measured ? "" : " at most, by its CUDA");
}
