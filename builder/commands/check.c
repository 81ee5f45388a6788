#include "workflows/check.h"
#include "commands/table.h"

static int run(const struct args *args, struct error *err)
{
    static const enum option_id passed_on[] = { OPTION_CUDA, OPTION_FRAMEWORK, OPTION_PICK,
                                                OPTION_TIMEOUT, OPTION_JSON };
    struct texts argv = { 0 };
    LIST_ADD(args->arena, &argv, "tfbundle-check");
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        const struct option_spec *spec = &option_specs[passed_on[i]];
        if (args_has(args, passed_on[i]))
            texts_add_all(args->arena, &argv, spec->name,
                          spec->value ? args_value(args, passed_on[i]) : NULL, NULL);
    }
    const char *bundle = args->operand;
    if (bundle && args_has(args, OPTION_CUDA))
        return error_usage(err, "--cuda checks a node without a bundle; give one or the other");
    if (!bundle && !args_has(args, OPTION_CUDA))
        bundle = text_from_environment("TFBUNDLE_ROOT");
    return check_run(args->arena, bundle, &argv, err);
}

const struct command command_check = {
    .name = "check",
    .operand = "DIR",
    .operand_is_optional = true,
    .summary = "Check that this node can run a bundle or an environment on a GPU",
    .description =
        "DIR is a bundle, a conda environment or a virtual environment; the default is the active\n"
        "bundle. An environment is judged under your present LD_LIBRARY_PATH, so load your job's\n"
        "modules first. With neither, it checks the node alone, and names the recipes that fit.\n"
        "Exit status: 0 a GPU passed, 10 no driver, 11 driver too old, 12 no GPU visible or "
        "granted,\n"
        "13 GPU busy, 14 GPU not supported, 15 kernel failed, 16 driver broken or a stub, 17 the\n"
        "libraries or the framework failed, 18 glibc or CPU too old.",
    .examples = "srun --gres=gpu:1 tfbundle check\n"
                "srun --gres=gpu:1 tfbundle check --cuda 9.0\n"
                "srun --gres=gpu:1 tfbundle check /project/tf --framework\n"
                "srun --gres=gpu:1 tfbundle check ~/venvs/torch --framework",
    .options = { OPTION_CUDA, OPTION_FRAMEWORK, OPTION_PICK, OPTION_TIMEOUT },
    .run = run,
};
