#include "commands/plan_options.h"

#include "cli/columns.h"
#include "common/cuda_releases.h"
#include "draft/pins.h"

int plan_options_read(const struct args *args, struct plan_request *request, struct error *err)
{
    *request = (struct plan_request){
        .like = args_value(args, OPTION_LIKE),
        .python = args_value(args, OPTION_PYTHON),
        .as_of = args_value(args, OPTION_AS_OF),
        .requirements = args->values[OPTION_REQUIREMENTS],
        .environments = args->values[OPTION_ENVIRONMENT],
        .extras = args->values[OPTION_EXTRA],
        .groups = args->values[OPTION_GROUP],
        .overrides = args->values[OPTION_OVERRIDE],
        .omitted = args->values[OPTION_OMIT],
        .with = args->values[OPTION_WITH],
        .no_framework = args_has(args, OPTION_NO_FRAMEWORK),
        .compilers = args_has(args, OPTION_COMPILERS),
    };
    const char *other = request->like ? "like" : request->no_framework ? "no-framework" : NULL;
    if (request->like && request->no_framework)
        return error_usage(err, "give only one of --like and --no-framework");
    LIST_EACH (option, &args->frameworks) {
        if (other && !text_equal(other, option->key))
            return error_usage(err, "give only one of --%s and --%s", other, option->key);
        other = request->framework = option->key;
        request->framework_version = option->value;
    }
    return plan_options_read_node(args, &request->node, err);
}

int plan_options_read_node(const struct args *args, struct gpu_node *node, struct error *err)
{
    const char *platform = args_value(args, OPTION_PLATFORM);
    if (gpu_node_parse(args->arena, args_value(args, OPTION_DRIVER), &args->values[OPTION_GPU],
                       args_value(args, OPTION_GLIBC), node, err) < 0)
        return -1;
    return platform ? platform_parse(platform, &node->platform, err) : 0;
}

bool plan_options_are_given(const struct args *args)
{
    static const enum option_id options[] = { STACK_OPTIONS };
    bool is_given = false;
    for (size_t i = 0; i < COUNT_OF(options); i++)
        is_given |= args_has(args, options[i]);
    return is_given;
}

void plan_options_report(const struct args *args, const struct plan *plan)
{
    struct arena *arena = args->arena;
    const struct recipe *recipe = plan->recipe;
    const struct cuda_release *release = cuda_release_find(recipe->cuda);
    struct recipe_framework framework = pins_framework_of(arena, recipe);
    struct node_fit fit = plan->choice.fit;
    if (release)
        args_print(args, "  driver  %s or later%s\n", recipe_driver(recipe),
                   release->compatible_driver
                       ? arena_format(arena, " (%s with minor-version compatibility)",
                                      release->compatible_driver)
                       : "");
    if (plan_gpus(plan))
        args_print(args, "  GPUs    compute capability %s\n", plan_gpus(plan));
    args_print(args, "  glibc   %s or later\n", recipe->glibc);
    if (platform_to_store(recipe->platform))
        args_print(args, "  CPU     %s\n", recipe->platform->title);
    if (fit.runs)
        args_print(args, "%s",
                   columns_hang(arena, "  runs", strlen("  driver  "),
                                arena_format(arena, "%s: %s", fit.runs, fit.why)));
    if (text_equal(fit.code, gpu_support_name(SUPPORT_JIT)))
        args_print(args, "          to fill its cache, run once on such a node:\n"
                         "          BUNDLE/bin/tfbundle-check --framework\n");
    json_add_text(args->result, "asked", recipe->asked);
    json_add_text(args->result, "framework", framework.name);
    json_add_text(args->result, "framework_version", framework.version);
    json_add_text(args->result, "python", pins_python_of(arena, recipe));
    json_add_text(args->result, "as_of", recipe->as_of);
    recipe_add_gpu_needs(args->result, recipe);
    json_add_text(args->result, "gpus", plan_gpus(plan));
    json_add_text(args->result, "glibc", recipe->glibc);
    json_add_text(args->result, "platform", recipe->platform->machine);
    json_add_text(args->result, "runs", fit.runs);
    json_add_text(args->result, "why", fit.why);
    json_add_texts(args->result, "left_out", &plan->project.left_out);
    json_add_texts(args->result, "changed", &plan->project.changed);
    json_add_texts(args->result, "reasons", &plan->project.reasons);
    json_add_texts(args->result, "warnings", &plan->project.warnings);
}
