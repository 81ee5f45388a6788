#include <signal.h>

#include "base/process.h"
#include "commands/operands.h"
#include "commands/plan_options.h"
#include "commands/table.h"

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct checkout checkout;
    struct update_request request;
    struct update_result result;
    if (args->rest.count == 0)
        return error_usage(err, "'run' needs a COMMAND, such as: tfbundle run python train.py");
    if (operand_checkout(args, NULL, &checkout, err) < 0 ||
        operand_read_update(args, &request, err) < 0 ||
        operand_update(args, &checkout, &request, &result, err) < 0)
        return -1;
    struct texts argv = { 0 };
    const char *first = args->rest.items[0];
    if (result.bundle)
        LIST_ADD(arena, &argv, arena_format(arena, "%s/bin/tfbundle-run", result.bundle));
    LIST_ADD(arena, &argv, args_has(args, OPTION_REQUIRE_GPU) ? "--require-gpu" : NULL);
    LIST_ADD(arena, &argv, "--");
    LIST_ADD(arena, &argv, text_ends(first, ".py") && file_size(first) >= 0 ? "python" : NULL);
    LIST_EXTEND(arena, &argv, &args->rest);
    if (!result.bundle) {
        args_print(args, "Would run %s\n", texts_join(arena, &args->rest, " "));
        return 0;
    }
    step_stop_display();
    process_restore_inheritance();
    signal(SIGXFSZ, SIG_DFL);
    execv(argv.items[0], (char **)argv.items);
    error_errno(err, "cannot start '%s'", argv.items[0]);
    struct manifest_file manifest;
    if (manifest_read(arena, result.bundle, &manifest, IGNORE_ERROR) == 0 &&
        platform_require_host(manifest.platform, "the project's bundle", err) < 0)
        return -1;
    return error_add_line(err, "'tfbundle build' repairs the bundle.");
}

const struct command command_run = {
    .name = "run",
    .rest = "COMMAND",
    .rest_is_a_command = true,
    .summary = "Run a command in the project's bundle",
    .description =
        "First locks and builds whatever is out of date. If nothing is, it writes nothing "
        "and needs no network, so any number of ranks may start through it. Options come "
        "before COMMAND, and they last. The exit status is the command's.",
    .examples = "tfbundle run python train.py\n"
                "tfbundle run --group dev pytest\n"
                "srun --gres=gpu:1 tfbundle run --require-gpu train.py\n"
                "tfbundle run -o /scratch/paper bash",
    .options = { OPTION_REQUIRE_GPU, BUILD_OPTIONS },
    .run = run,
};
