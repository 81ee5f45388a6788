#include "workflows/build.h"
#include "bundle/destination.h"
#include "bundle/workspace.h"
#include "commands/operands.h"
#include "commands/plan_options.h"
#include "commands/table.h"
#include "common/cuda_releases.h"
#include "workflows/downloads.h"
#include "workflows/project_recipe.h"

static void print_result(const struct args *args, const struct build_result *result)
{
    const struct recipe *recipe = result->recipe;
    const struct cuda_release *release = cuda_release_find(recipe->cuda);
    const char *path = path_for_shell(args->arena, result->path);
    operand_report_build(args, result);
    if (result->left_out.file_count)
        args_print(args, "Left out %s in %s that nothing loads%s\n",
                   text_size(result->left_out.size_bytes).text,
                   text_count(result->left_out.file_count, "file").text,
                   recipe->headers.count && !recipe->compilers && !args_has(args, OPTION_DEV)
                       ? "; --dev keeps the headers"
                       : "");
    if (release && release->compatible_driver)
        args_print(args, "Needs NVIDIA driver %s or later (%s with minor-version compatibility)\n",
                   release->driver, release->compatible_driver);
    else if (release)
        args_print(args, "Needs NVIDIA driver %s or later\n", result->needs.driver);
    else if (recipe->cuda)
        args_print(args, "Needs an NVIDIA driver for CUDA %s\n", recipe->cuda);
    if (result->needs.glibc)
        args_print(args, "Needs glibc %s or later\n", result->needs.glibc);
    args_print(args, "Next:\n  source %s/bin/activate\n", path);
    if (recipe->cuda)
        args_print(args, "  %s/bin/tfbundle-check    # on a GPU node\n", path);
}

/* Writes the recipe and the lock, and points the request at them. Returns 1 if nothing is left to
 * do. */
static int prepare_project(const struct args *args, const struct run_options *options,
                           struct build_request *request, struct error *err)
{
    struct arena *arena = args->arena;
    struct plan_request wanted;
    struct project_recipe project;
    struct build_result built;
    if (plan_options_read(args, &wanted, err) < 0 ||
        project_recipe_locate(arena, args->operand, request->output, request->force, &project,
                              err) < 0)
        return -1;
    LIST_ADD(arena, &wanted.requirements, args->operand);
    project.is_built_here = !args_has(args, OPTION_LOCK_ONLY) && !options->is_dry_run;
    bool is_ours =
             project.existed && build_is_from(arena, project.bundle, path_base(project.bundle)),
         is_forced = request->force;
    request->force |= is_ours;
    if ((!args_has(args, OPTION_LOCK_ONLY) &&
         workspace_check_destination(project.bundle, request->force, err) < 0) ||
        destination_check_path(project.bundle, err) < 0 ||
        project_recipe_write(options, &wanted, is_forced, &project, err) < 0)
        return -1;
    request->recipe = project.recipe->path;
    request->output = project.bundle;
    request->with = (struct texts){ 0 };
    request->compilers = false;
    request->is_project = true;
    json_add_text(args->result, "recipe", request->recipe);
    if (project.plan.recipe) {
        args_print(args, "%s\n",
                   project.recipe->summary ? project.recipe->summary : project.recipe->name);
        plan_options_report(args, &project.plan);
    }
    if (options->is_dry_run) {
        if (!args_has(args, OPTION_LOCK_ONLY))
            downloads_show_plan(options, project.lock, project.bundle);
        return 1;
    }
    if (args_has(args, OPTION_LOCK_ONLY)) {
        args_print(args, "Next:\n  tfbundle build %s -o %s\n", path_for_shell(arena, args->operand),
                   path_for_shell(arena, project.bundle));
        return 1;
    }
    if (is_forced || !is_ours || !build_is_current(options, request, project.recipe, &built))
        return 0;
    args_print(args, "%s is up to date; --force builds it again\n", project.bundle);
    json_add_text(args->result, "name", project.recipe->name);
    json_add_text(args->result, "path", project.bundle);
    json_add_text(args->result, "id", built.summary.id);
    json_add_bool(args->result, "unchanged", true);
    return 1;
}

/* A recipe wins over a directory of its name, which is often only its own bundle. */
static void mention_hidden_folder(const struct args *args)
{
    const char *name = args->operand, *file = arena_format(args->arena, "%s.json", name);
    if (!folder_list_or_empty(args->arena, name).count || manifest_is_bundle(name))
        return;
    log_line("This builds the recipe %s. To build the project in the directory '%s', write %s/",
             file_exists(file) ? file : name, name, path_for_shell(args->arena, name));
}

static int update_checkout(const struct args *args, struct checkout *checkout, struct error *err)
{
    struct update_request request;
    struct update_result result;
    if (operand_read_update(args, &request, err) < 0)
        return -1;
    request.is_thorough = true;
    if (operand_update(args, checkout, &request, &result, err) < 0)
        return -1;
    if (result.bundle && !result.built.recipe) {
        args_print(args, "%s is up to date; --force builds it again\n", result.bundle);
        json_add_text(args->result, "path", result.bundle);
        json_add_bool(args->result, "unchanged", true);
    }
    return 0;
}

static int run(const struct args *args, struct error *err)
{
    struct checkout checkout;
    int found = operand_checkout(args, args->operand, &checkout, err);
    if (found != 0)
        return found < 0 ? -1 : update_checkout(args, &checkout, err);
    if (args_has(args, OPTION_UPGRADE) || args_has(args, OPTION_UPGRADE_PACKAGE))
        return error_usage(err, "outside a project that has a " CHECKOUT_FILE
                                ", 'tfbundle lock' upgrades");
    struct run_options options = args_run_options(args);
    struct build_request request = operand_read_build(args);
    request.recipe = args->operand;
    request.with = args->values[OPTION_WITH];
    request.compilers = args_has(args, OPTION_COMPILERS);
    bool is_project = project_recipe_is_wanted(args->arena, args->operand);
    if (!is_project && (plan_options_are_given(args) || args_has(args, OPTION_LOCK_ONLY)))
        return error_usage(
            err,
            "the options that choose a stack need a project's directory or file, and '%s' is %s",
            args->operand,
            file_exists(args->operand) || recipe_exists(args->arena, args->operand)
                ? "a recipe; a directory of that name is written with a final slash"
                : "not there");
    if (!is_project)
        mention_hidden_folder(args);
    int prepared = is_project ? prepare_project(args, &options, &request, err) : 0;
    if (prepared != 0)
        return prepared < 0 ? -1 : 0;
    struct build_result result;
    struct recipe *recipe = NULL;
    if ((!is_project &&
         (operand_platform(args, &request.platform, err) < 0 ||
          recipe_load_for(args->arena, request.recipe, request.platform, &recipe, err) < 0 ||
          operand_check_platform(args, recipe, err) < 0 ||
          operand_judge_nodes(args, recipe, err) < 0)) ||
        build_run(&options, &request, &result, err) < 0)
        return -1;
    if (options.is_dry_run)
        return 0;
    print_result(args, &result);
    json_add_text(args->result, "recipe", result.is_new_recipe ? result.recipe->path : NULL);
    return 0;
}

const struct command command_build = {
    .name = "build",
    .operand = "RECIPE",
    .operand_is_optional = true,
    .summary = "Download, install, audit and test a bundle",
    .description = "In a project with a tfbundle.json, it brings that project's bundle up to date "
                   "and checks every file. Otherwise RECIPE is a built-in name, a locked recipe, a "
                   "bundle, or a project's directory or file. The bundle goes to ./NAME, or for a "
                   "project to NAME-bundle, and appears only once it has passed. A project's "
                   "recipe and lock are written beside the bundle, and follow its changes. --with "
                   "on a recipe first writes one called NAME-with-PACKAGE there, and builds that.",
    .examples =
        "tfbundle build --upgrade-package transformers\n"
        "tfbundle build tf-1.13-cuda10\n"
        "tfbundle build some-paper -o /project/paper --driver 470.82 --gpu V100\n"
        "tfbundle build tf-2.12-cuda11.8 -o /project/tf --cache /scratch/tfbundle\n"
        "tfbundle build tf-2.12-cuda11.8 --with pandas --with ./mine-1.0-py3-none-any.whl\n"
        "tfbundle build lab.json --offline --from files\n"
        "tfbundle build tf-1.12-cuda9 --cuda-from /apps/cuda/9.0 --cuda-from /apps/cudnn/7.3",
    .options = { BUILD_OPTIONS, OPTION_LOCK_ONLY },
    .run = run,
};
