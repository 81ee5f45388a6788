#include "workflows/build.h"
#include "commands/table.h"
#include "common/cuda_releases.h"

static void print_result(const struct args *args, const struct build_result *result)
{
    const struct recipe *recipe = result->recipe;
    const struct cuda_release *release = cuda_release_find(recipe->cuda);
    const char *path = path_for_shell(args->arena, result->path);
    args_print(args, "Built %s: %s in %ju files\n", result->path,
               text_size(result->summary.size_bytes).text, (uintmax_t)result->summary.file_count);
    if (result->left_out.file_count)
        args_print(args, "Left out %s in %s that nothing loads%s\n",
                   text_size(result->left_out.size_bytes).text,
                   text_count(result->left_out.file_count, "file").text,
                   recipe->headers.count && !args_has(args, OPTION_DEV)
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

static int run(const struct args *args, struct error *err)
{
    struct run_options options = args_run_options(args);
    struct build_request request = {
        .recipe = args->operand,
        .output = args_value(args, OPTION_OUTPUT),
        .with = args->values[OPTION_WITH],
        .cuda_from = args->values[OPTION_CUDA_FROM],
        .dev = args_has(args, OPTION_DEV),
        .link = args_has(args, OPTION_LINK),
        .bytecode = !args_has(args, OPTION_NO_BYTECODE),
        .smoke = !args_has(args, OPTION_NO_SMOKE),
        .keep_failed = args_has(args, OPTION_KEEP_FAILED),
        .force = args_has(args, OPTION_FORCE),
    };
    struct build_result result;
    if (build_run(&options, &request, &result, err) < 0)
        return -1;
    print_result(args, &result);
    json_add_text(args->result, "name", result.recipe->name);
    json_add_text(args->result, "path", result.path);
    json_add_text(args->result, "recipe", request.with.count ? result.recipe->path : NULL);
    json_add_text(args->result, "moved_to", result.kept);
    json_add_text(args->result, "id", result.summary.id);
    json_add_count(args->result, "size", result.summary.size_bytes);
    json_add_count(args->result, "files", result.summary.file_count);
    json_add_count(args->result, "left_out_size", result.left_out.size_bytes);
    json_add_count(args->result, "left_out_files", result.left_out.file_count);
    struct json *needs = json_add_object(args->result, "needs");
    json_add_text(needs, "glibc", result.needs.glibc);
    json_add_text(needs, "cuda", result.needs.cuda);
    json_add_text(needs, "driver", result.needs.driver);
    return 0;
}

const struct command command_build = {
    .name = "build",
    .operand = "RECIPE",
    .summary = "Download, install, audit and test a bundle",
    .description =
        "RECIPE is a built-in name or the path of a locked recipe. The bundle goes to ./NAME,\n"
        "and appears there only once it has passed. --with first writes a recipe called\n"
        "NAME-with-PACKAGE, and its lock, beside the bundle; that recipe is then the one built.",
    .examples =
        "tfbundle build tf-1.13-cuda10\n"
        "tfbundle build tf-2.12-cuda11.8 -o /project/tf --cache /scratch/tfbundle\n"
        "tfbundle build tf-2.12-cuda11.8 --with pandas --with ./mine-1.0-py3-none-any.whl\n"
        "tfbundle build lab.json --offline --from files\n"
        "tfbundle build tf-1.12-cuda9 --cuda-from /apps/cuda/9.0 --cuda-from /apps/cudnn/7.3",
    .options = { OPTION_OUTPUT, OPTION_WITH, OPTION_FROM, OPTION_OFFLINE, OPTION_CUDA_FROM,
                 OPTION_CACHE, OPTION_DEV, OPTION_LINK, OPTION_NO_BYTECODE, OPTION_NO_SMOKE,
                 OPTION_NO_SPACE_CHECK, OPTION_KEEP_FAILED, OPTION_FORCE, OPTION_JOBS },
    .run = run,
};
