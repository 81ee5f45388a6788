#include "workflows/plan.h"

#include <ctype.h>
#include <time.h>

#include "common/versions.h"
#include "draft/draft.h"
#include "draft/names.h"
#include "recipe/recipe_keys.h"
#include "workflows/add_packages.h"

/* Most setup.py that refuse a new Python were written for this one. */
#define OLD_PYTHON "3.7"

enum {
    YEAR_SECONDS = 365 * 24 * 3600
};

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
    return add_packages_read(project, "--with", &request->with, err);
}

static void choose_date(struct plan *plan)
{
    char year_ago[sizeof("2020-06-30")] = "";
    time_t then = time(NULL) - YEAR_SECONDS;
    struct tm parts;
    strftime(year_ago, sizeof(year_ago), "%F", gmtime_r(&then, &parts));
    const char *day = plan->read.day;
    plan->as_of = plan->request->as_of;
    if (plan->as_of || !day || !recipe_is_day(day) || strcmp(day, year_ago) >= 0)
        return;
    plan->as_of = day;
    project_note(&plan->read, &plan->read.reasons, "date",
                 "packages are taken as of %s, the day of the last commit; --as-of chooses another",
                 day);
}

static int read_once(struct plan *plan, struct error *err)
{
    plan->read =
        (struct project){ plan->solving->options->arena, .reader = &plan->solving->reader };
    if (read_options(plan->request, &plan->read, err) < 0 ||
        read_files(plan->request, &plan->read, err) < 0 ||
        project_check_selection(&plan->read, err) < 0)
        return -1;
    choose_date(plan);
    project_translate(&plan->read, !plan->request->no_framework);
    return 0;
}

int plan_read(struct plan *plan, struct error *err)
{
    struct project_reader *reader = &plan->solving->reader;
    const char *python = plan->request->python;
    auto_error struct error again = { 0 };
    if (read_once(plan, err) == 0)
        return 0;
    if (reader->release || !reader->setup_failed || interrupt_signal())
        return -1;
    reader->release = python && text_matches(python, "3.[0-9]*") ? python : OLD_PYTHON;
    return read_once(plan, &again);
}

static int start_from_table(struct plan *plan, struct draft *draft, struct error *err)
{
    struct choice *choice = &plan->choice;
    struct choice_request request = { framework_named(plan->request->framework),
                                      &plan->request->node,
                                      plan->as_of,
                                      plan->python,
                                      plan->search.needed,
                                      plan->search.stage == SEARCH_WIDE };
    if (choice_make(draft->project, &request, choice, err) < 0)
        return -1;
    draft->document = choice->stack->document;
    draft->base = choice->stack->recipe;
    draft->python = choice->python;
    draft->version = choice->version;
    draft->cuda = choice->cuda;
    draft->summary =
        arena_format(draft->project->arena, "%s %d.%d on CUDA %s", choice->stack->framework->title,
                     version_part(choice->version, 0), version_part(choice->version, 1),
                     choice->cuda ? choice->cuda : draft->base->cuda);
    return 0;
}

static int start_from_python(struct plan *plan, struct draft *draft, struct error *err)
{
    struct arena *arena = draft->project->arena;
    struct choice_request request = { .node = &plan->request->node, plan->as_of, plan->python };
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
    if (recipe_load(arena, like, &base, err) < 0 ||
        (base->path && file_absolute(arena, base->path, &theirs, err) < 0) ||
        file_absolute(arena, draft->path, &ours, err) < 0)
        return -1;
    if (text_equal(theirs, ours))
        return error_usage(err, "a recipe cannot extend itself; choose another NAME");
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
    if (plan->request->no_framework)
        return start_from_python(plan, draft, err);
    return start_from_table(plan, draft, err);
}

int plan_draft(struct plan *plan, struct error *err)
{
    const struct plan_request *request = plan->request;
    const char *glibc = request->node.glibc ? request->node.glibc : plan->glibc;
    plan->project = project_copy(&plan->read);
    struct draft draft = { &plan->project, plan->path, .as_of = plan->as_of,
                           .gpus = request->node.gpus, .compilers = request->compilers };
    if (start_draft(plan, &draft, err) < 0)
        return -1;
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
