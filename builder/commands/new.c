#include "commands/table.h"
#include "common/cuda_releases.h"
#include "draft/choice.h"
#include "draft/draft.h"
#include "workflows/new_recipe.h"

static void print_text(const struct args *args, const struct recipe *recipe, struct node_fit fit)
{
    struct arena *arena = args->arena;
    const struct cuda_release *release = cuda_release_find(recipe->cuda);
    args_print(args, "Wrote %s%s%s\n", recipe->path, recipe->summary ? ": " : "",
               recipe->summary ? recipe->summary : "");
    if (recipe->conda.count)
        args_print(args, "  conda   %s\n", texts_join(arena, &recipe->conda, ", "));
    if (recipe->pip.count)
        args_print(args, "  pip     %s\n", texts_join(arena, &recipe->pip, ", "));
    LIST_EACH (file, &recipe->files)
        args_print(args, "  file    %s\n", recipe_file_name(arena, file));
    if (release)
        args_print(args, "  driver  %s or later%s\n", recipe_driver(recipe),
                   release->compatible_driver
                       ? arena_format(arena, " (%s with minor-version compatibility)",
                                      release->compatible_driver)
                       : "");
    args_print(args, "  glibc   %s or later\n", recipe->glibc);
    if (fit.runs)
        args_print(args, "  runs    %s: %s\n", fit.runs, fit.why);
    args_print(args, "Next:\n  tfbundle lock %s\n  tfbundle build %s\n", recipe->argument,
               recipe->argument);
}

static int run(const struct args *args, struct error *err)
{
    struct new_request request = {
        .name = args->operand,
        .like = args_value(args, OPTION_LIKE),
        .python = args_value(args, OPTION_PYTHON),
        .requirements = args->values[OPTION_REQUIREMENTS],
        .environments = args->values[OPTION_ENVIRONMENT],
        .force = args_has(args, OPTION_FORCE),
    };
    LIST_EACH (option, &args->frameworks) {
        if (request.like || (request.framework && !text_equal(request.framework, option->key)))
            return error_usage(err, "give only one of --%s and --%s",
                               request.like ? "like" : request.framework, option->key);
        request.framework = option->key;
        request.framework_version = option->value;
    }
    struct new_result result;
    if (gpu_node_parse(args_value(args, OPTION_DRIVER), args_value(args, OPTION_GPU),
                       args_value(args, OPTION_GLIBC), &request.node, err) < 0 ||
        new_recipe_run(args->arena, &request, &result, err) < 0)
        return -1;
    const struct recipe *recipe = result.recipe;
    struct recipe_framework framework = choice_framework_of(args->arena, recipe);
    draft_print_notes(&result.project);
    print_text(args, recipe, result.fit);
    json_add_text(args->result, "path", recipe->path);
    json_add_text(args->result, "framework", framework.name);
    json_add_text(args->result, "framework_version", framework.version);
    json_add_text(args->result, "python", choice_python_of(args->arena, recipe));
    recipe_add_gpu_needs(args->result, recipe);
    json_add_text(args->result, "glibc", recipe->glibc);
    json_add_text(args->result, "runs", result.fit.runs);
    json_add_text(args->result, "why", result.fit.why);
    json_add_texts(args->result, "left_out", &result.project.left_out);
    json_add_texts(args->result, "changed", &result.project.changed);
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
    .options = { OPTION_EACH_FRAMEWORK, OPTION_LIKE, OPTION_PYTHON, OPTION_REQUIREMENTS,
                 OPTION_ENVIRONMENT, OPTION_DRIVER, OPTION_GPU, OPTION_GLIBC, OPTION_FORCE },
    .run = run,
};
