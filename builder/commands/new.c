#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "bundle/manifest.h"
#include "cli/command.h"
#include "common/cuda_releases.h"
#include "draft/choice.h"
#include "draft/draft.h"

/* "2.10" stands for every 2.10.x, as it does in speech. */
static int add_version_dependency(struct project *project, const char *option, const char *typed,
                                  struct error *err)
{
    struct arena *arena = project->arena;
    const char *project_name = option + strlen("--"), *limit = typed;
    struct requirement requirement;
    if (text_equal(typed, "latest"))
        limit = "";
    else if (isdigit((unsigned char)*typed))
        limit = arena_format(arena, "==%s%s", typed,
                             text_matches(typed, "*.*.*") || strchr(typed, '*') ? "" : ".*");
    if (requirement_parse(arena, arena_format(arena, "%s %s", project_name, limit), &requirement,
                          err) < 0 ||
        requirement.url || requirement.marker || *requirement.extras)
        return error_usage(err, "%s needs a version such as 2.10, not '%s'", option, typed);
    project_add(project, DEPENDENCY_PIP, option, requirement);
    return 0;
}

static int read_project(const struct args *args, struct project *project, const char **framework,
                        struct error *err)
{
    static const enum option_id versioned[] = { OPTION_TENSORFLOW, OPTION_TORCH, OPTION_JAX,
                                                OPTION_PYTHON };
    for (size_t i = 0; i < COUNT_OF(versioned); i++) {
        const char *option = option_specs[versioned[i]].name,
                   *typed = args_value(args, versioned[i]);
        if (typed && versioned[i] != OPTION_PYTHON) {
            if (*framework || args_has(args, OPTION_LIKE))
                return error_usage(err, "give only one of --tensorflow, --torch, --jax and --like");
            *framework = option + strlen("--");
        }
        if (typed && add_version_dependency(project, option, typed, err) < 0)
            return -1;
    }
    const struct texts *environments = &args->values[OPTION_ENVIRONMENT],
                       *lists = &args->values[OPTION_REQUIREMENTS];
    LIST_EACH (environment, environments) {
        if (project_read_environment(project, environment, err) < 0)
            return -1;
    }
    LIST_EACH (list, lists) {
        if (project_read_requirements(project, list, err) < 0)
            return -1;
    }
    return project_translate(project, err);
}

static int start_from_table(const char *framework, const struct gpu_node *node, struct draft *draft,
                            struct node_fit *fit, struct error *err)
{
    struct choice choice;
    if (choice_make(draft->project, framework, node, &choice, err) < 0)
        return -1;
    draft->document = choice.stack->document;
    draft->base = choice.stack->recipe;
    draft->python = choice.python;
    draft->version = choice.version;
    draft->summary = arena_format(draft->project->arena, "%s %s on CUDA %s", choice.stack->title,
                                  choice.stack->version, draft->base->cuda);
    *fit = choice.fit;
    return 0;
}

static int start_from_recipe(const struct args *args, const struct gpu_node *node,
                             struct draft *draft, struct node_fit *fit, struct error *err)
{
    struct arena *arena = args->arena;
    struct recipe *base = NULL;
    const char *python = args_value(args, OPTION_PYTHON), *theirs = NULL, *ours = NULL;
    if (python && !text_matches(python, "3.[0-9]*"))
        return error_usage(err, "with --like, --python needs a release such as 3.9");
    if (recipe_load(arena, args_value(args, OPTION_LIKE), &base, err) < 0 ||
        (base->path && file_absolute(arena, base->path, &theirs, err) < 0) ||
        file_absolute(arena, draft->path, &ours, err) < 0)
        return -1;
    if (text_equal(theirs, ours))
        return error_usage(err, "a recipe cannot extend itself; choose another NAME");
    *fit = node_fit_judge(arena, node,
                          node_fit_needs_unsolved(arena, base->path ? NULL : base->name, base));
    if (text_equal(fit->runs, "no"))
        return error_set(
            err, "%s does not fit: %s. Without --like, the newest stack that does is chosen",
            base->name, fit->why);
    draft->base = base;
    draft->python = python ? arena_format(arena, "3.%d", version_part(python, 1)) : NULL;
    return 0;
}

static void print_json(const struct args *args, const struct draft *draft,
                       const struct recipe *recipe, struct node_fit fit)
{
    struct recipe_framework framework = choice_framework_of(args->arena, recipe);
    struct json *result = json_new(args->arena);
    json_add_bool(result, "ok", true);
    json_add_text(result, "path", draft->path);
    json_add_text(result, "framework", framework.name);
    json_add_text(result, "framework_version", framework.version);
    json_add_text(result, "python", choice_python_of(args->arena, recipe));
    manifest_add_gpu_needs(result, recipe);
    json_add_text(result, "glibc", recipe->glibc);
    json_add_text(result, "runs", fit.runs);
    json_add_text(result, "why", fit.why);
    json_add_texts(result, "left_out", &draft->project->left_out);
    json_add_texts(result, "changed", &draft->project->changed);
    args_print_json(args, result);
}

static void print_text(struct arena *arena, const struct recipe *recipe, struct node_fit fit)
{
    const struct cuda_release *release = cuda_release_find(recipe->cuda);
    printf("Wrote %s%s%s\n", recipe->path, recipe->summary ? ": " : "",
           recipe->summary ? recipe->summary : "");
    if (recipe->conda.count)
        printf("  conda   %s\n", texts_join(arena, &recipe->conda, ", "));
    if (recipe->pip.count)
        printf("  pip     %s\n", texts_join(arena, &recipe->pip, ", "));
    LIST_EACH (file, &recipe->files)
        printf("  file    %s\n", recipe_file_name(arena, file));
    if (release)
        printf("  driver  %s or later%s\n", recipe_driver(recipe),
               release->compatible_driver
                   ? arena_format(arena, " (%s with minor-version compatibility)",
                                  release->compatible_driver)
                   : "");
    printf("  glibc   %s or later\n", recipe->glibc);
    if (fit.runs)
        printf("  runs    %s: %s\n", fit.runs, fit.why);
    printf("Next:\n  tfbundle lock %s\n  tfbundle build %s\n", recipe->argument, recipe->argument);
}

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct gpu_node node;
    struct node_fit fit = { 0 };
    struct project project = { .arena = arena };
    const char *framework = NULL, *text = NULL, *name = args->operand;
    struct draft draft = { &project, .path = text_ends(name, ".json")
                                                 ? name
                                                 : arena_format(arena, "%s.json", name) };
    if (text_ends(draft.path, ".lock.json") || *path_base(draft.path) == '.' ||
        *draft.path == '-' || !text_is_printable(name))
        return error_usage(err, "that cannot name a recipe; choose a plain name, such as 'lab'");
    if (file_exists(draft.path) && !args_has(args, OPTION_FORCE))
        return error_set(err, "'%s' exists already; --force replaces it", draft.path);
    if (gpu_node_parse(args_value(args, OPTION_DRIVER), args_value(args, OPTION_GPU),
                       args_value(args, OPTION_GLIBC), &node, err) < 0 ||
        read_project(args, &project, &framework, err) < 0 ||
        (args_has(args, OPTION_LIKE) ? start_from_recipe(args, &node, &draft, &fit, err)
                                     : start_from_table(framework, &node, &draft, &fit, err)) < 0)
        return -1;
    if (!text_equal(node.glibc, draft.base->glibc))
        draft.glibc = node.glibc;
    struct recipe *recipe = NULL;
    if (draft_compose(&draft, &text, &recipe, err) < 0 ||
        file_replace_text(draft.path, text, 0644, err) < 0)
        return -1;
    draft_print_notes(&project);
    if (!gpu_node_is_described(&node))
        fit = (struct node_fit){ 0 };
    if (args_has(args, OPTION_JSON))
        print_json(args, &draft, recipe, fit);
    else
        print_text(arena, recipe, fit);
    return 0;
}

const struct command command_new = {
    .name = "new",
    .operand = "NAME",
    .summary = "Write a recipe for a framework, your nodes and your packages",
    .description =
        "Writes NAME.json, with the Python, CUDA, cuDNN and pins that go with the framework. It "
        "takes\n"
        "the newest release that your files allow and your nodes can run; without a framework, of\n"
        "TensorFlow. Whatever it leaves out of your files or changes, it says. It uses no network.",
    .examples = "tfbundle new lab --tensorflow 2.10\n"
                "tfbundle new lab --torch --driver 470.82 --gpu 7.0 --glibc 2.17\n"
                "tfbundle new paper -r requirements.txt\n"
                "tfbundle new mine --like tf-2.12-cuda11.8-lab -f environment.yml",
    .options = { OPTION_TENSORFLOW, OPTION_TORCH, OPTION_JAX, OPTION_LIKE, OPTION_PYTHON,
                 OPTION_REQUIREMENTS, OPTION_ENVIRONMENT, OPTION_DRIVER, OPTION_GPU, OPTION_GLIBC,
                 OPTION_FORCE },
    .run = run,
};
