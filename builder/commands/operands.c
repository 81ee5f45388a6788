#include "commands/operands.h"

#include "bundle/overlay.h"
#include "commands/plan_options.h"
#include "recipe/saved_nodes.h"
#include "workflows/project_recipe.h"

int operand_checkout(const struct args *args, const char *typed, struct checkout *checkout,
                     struct error *err)
{
    const char *folder = checkout_find(args->arena, typed);
    if (folder)
        return checkout_open(args->arena, folder, checkout, err) < 0 ? -1 : 1;
    if (typed)
        return 0;
    const struct command *command = args->command;
    const char *wanted =
        command->second_operand && command->choices ? command->second_operand : command->operand;
    if (!wanted)
        return error_usage(err, "there is no " CHECKOUT_FILE " here or above; 'tfbundle init' in "
                                "your project's directory writes one");
    return error_usage(
        err, "'%s' needs a %s, or a project with a " CHECKOUT_FILE ", which 'tfbundle init' writes",
        command->name, wanted);
}

int operand_platform(const struct args *args, const struct platform **platform, struct error *err)
{
    struct gpu_node saved = { 0 };
    if (args_has(args, OPTION_PLATFORM))
        return platform_parse(args_value(args, OPTION_PLATFORM), platform, err);
    saved_nodes_load(args->arena, &saved, IGNORE_ERROR);
    *platform = gpu_node_platform(&saved);
    return 0;
}

int operand_check_platform(const struct args *args, const struct recipe *recipe, struct error *err)
{
    const struct platform *wanted = recipe->platform;
    if (args_has(args, OPTION_PLATFORM) && operand_platform(args, &wanted, err) < 0)
        return -1;
    if (wanted == recipe->platform)
        return 0;
    error_set(err, "%s is for %s, and not for %s", recipe->argument, recipe->platform->title,
              wanted->title);
    if (recipe->names_platform)
        return error_add_line(err, "To change that, edit its \"platform\" and lock it again.");
    if (recipe->path)
        return error_add_line(err, "To change that: tfbundle lock %s --platform %s",
                              recipe->argument, wanted->machine);
    return error_add_line(err, "To see the recipes that are: tfbundle list --platform %s",
                          wanted->machine);
}

int operand_recipe(const struct args *args, const char *typed, struct recipe **recipe,
                   struct error *err)
{
    struct arena *arena = args->arena;
    const struct platform *wanted = NULL;
    if (operand_platform(args, &wanted, err) < 0)
        return -1;
    struct checkout checkout;
    struct project_recipe built;
    int found = operand_checkout(args, typed, &checkout, err);
    if (found != 0)
        return found < 0 ? -1 : recipe_load(arena, checkout.path, recipe, err);
    const char *below = recipe_exists(arena, typed) ? NULL : overlay_bundle(arena, typed);
    if (below)
        log_line("%s is an overlay, so this is about its bundle, %s", typed, below);
    if (below || !project_recipe_is_wanted(arena, typed))
        return recipe_load_for(arena, below ? arena_format(arena, "%s/", below) : typed, wanted,
                               recipe, err);
    if (project_recipe_locate(arena, typed, NULL, false, &built, IGNORE_ERROR) == 0 &&
        built.existed)
        return recipe_load(arena, arena_format(arena, "%s.json", built.bundle), recipe, err);
    return error_set(
        err,
        "'%s' is no recipe, but may be a project that is not locked yet; run 'tfbundle "
        "init' in its directory, or name the recipe beside its bundle",
        typed);
}

struct build_request operand_read_build(const struct args *args)
{
    return (struct build_request){
        .output = args_value(args, OPTION_OUTPUT),
        .cuda_from = args->values[OPTION_CUDA_FROM],
        .dev = args_has(args, OPTION_DEV),
        .link = args_has(args, OPTION_LINK),
        .bytecode = !args_has(args, OPTION_NO_BYTECODE),
        .smoke = !args_has(args, OPTION_NO_SMOKE),
        .editable = !args_has(args, OPTION_NO_EDITABLE),
        .keep_failed = args_has(args, OPTION_KEEP_FAILED),
        .force = args_has(args, OPTION_FORCE),
    };
}

int operand_read_update(const struct args *args, struct update_request *request, struct error *err)
{
    *request = (struct update_request){
        .change.lock = { args_has(args, OPTION_UPGRADE),
                         .upgrade_packages = args->values[OPTION_UPGRADE_PACKAGE] },
        .build = operand_read_build(args),
        .stops_at_lock = args_has(args, OPTION_LOCK_ONLY),
    };
    return plan_options_read(args, &request->change.options, err);
}

void operand_report_build(const struct args *args, const struct build_result *result)
{
    args_print(args, "Built %s: %s in %ju files\n", result->path,
               text_size(result->summary.size_bytes).text, (uintmax_t)result->summary.file_count);
    json_add_text(args->result, "name", result->recipe->name);
    json_add_text(args->result, "path", result->path);
    json_add_text(args->result, "moved_to", result->kept);
    json_add_text(args->result, "id", result->summary.id);
    json_add_count(args->result, "size", result->summary.size_bytes);
    json_add_count(args->result, "files", result->summary.file_count);
    json_add_count(args->result, "left_out_size", result->left_out.size_bytes);
    json_add_count(args->result, "left_out_files", result->left_out.file_count);
    struct json *needs = json_add_object(args->result, "needs");
    json_add_text(needs, "glibc", result->needs.glibc);
    json_add_text(needs, "cuda", result->needs.cuda);
    json_add_text(needs, "driver", result->needs.driver);
}

int operand_judge_nodes(const struct args *args, const struct recipe *recipe, struct error *err)
{
    struct arena *arena = args->arena;
    struct gpu_node node = { 0 };
    if (!recipe->cuda)
        return 0;
    if (saved_nodes_load(arena, &node, err) < 0)
        return -1;
    if (!gpu_node_is_described(&node))
        return 0;
    /* Where the nodes are of both platforms, the recipe's own count. */
    struct gpu_node own = { .platform = recipe->platform };
    if (saved_nodes_load(arena, &own, err) < 0)
        return -1;
    const struct recipe *stack = recipe->path ? NULL : recipe;
    LIST_EACH (ancestor, &recipe->ancestors)
        stack = stack || ancestor->path ? stack : ancestor;
    struct node_fit fit = { "no", .why = "they have another processor" };
    if (gpu_node_is_described(&own)) {
        node = own;
        fit =
            node_fit_judge(arena, &node, node_fit_needs(arena, stack ? stack->name : NULL, recipe));
    }
    if (text_equal(fit.runs, "yes"))
        log_line("%s runs on the saved nodes: %s", recipe->name, fit.why);
    if (node_fit_is_good(fit))
        return 0;
    if (checkout_find(arena, recipe->path ? recipe->path : recipe->name))
        log_warning("%s will not run on the saved nodes: %s. To lock it for them: tfbundle lock "
                    "--driver %s --gpu %s --glibc %s%s%s",
                    recipe->name, fit.why, node.driver, texts_join(arena, &node.gpus, ","),
                    node.glibc, own.driver ? "" : " --platform ",
                    own.driver ? "" : gpu_node_platform(&node)->machine);
    else
        log_warning("%s will not run on the saved nodes: %s. 'tfbundle list' shows what does",
                    recipe->name, fit.why);
    return 0;
}

int operand_update(const struct args *args, struct checkout *checkout,
                   const struct update_request *request, struct update_result *result,
                   struct error *err)
{
    struct run_options options = args_run_options(args);
    if (checkout_update(&options, checkout, request, result, err) < 0)
        return -1;
    json_add_text(args->result, "recipe", checkout->path);
    if (result->locked.lock)
        lock_changes_add_json(args->result, &result->locked.changes);
    if (!result->built.recipe)
        return 0;
    operand_report_build(args, &result->built);
    return request->is_thorough || !result->locked.plan.recipe
               ? operand_judge_nodes(args, result->built.recipe, err)
               : 0;
}

int operand_bundle(const struct args *args, const char *typed, const char **bundle,
                   struct error *err)
{
    struct checkout checkout;
    struct update_result result;
    struct update_request request = { .build = {
                                          .bytecode = true, .smoke = true, .editable = true } };
    struct run_options options = args_run_options(args);
    int found =
        typed && manifest_is_bundle(typed) ? 0 : operand_checkout(args, typed, &checkout, err);
    *bundle = typed;
    if (found <= 0)
        return found;
    *bundle = checkout_path(&checkout, STATE_LINK);
    return checkout_update(&options, &checkout, &request, &result, err);
}
