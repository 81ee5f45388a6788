#include "commands/operands.h"
#include "commands/table.h"
#include "workflows/downloads.h"
#include "workflows/helper_lock.h"

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct run_options options = args_run_options(args);
    struct recipe *recipe = NULL;
    struct lock *lock = NULL;
    uint64_t size_bytes = 0;
    const char *output = args_value(args, OPTION_OUTPUT);
    if (!output)
        return error_usage(err, "'fetch' needs a directory to fill: -o DIR");
    if (operand_recipe(args, args->operand, &recipe, err) < 0 ||
        operand_check_platform(args, recipe, err) < 0 ||
        file_absolute(arena, output, &output, err) < 0 ||
        (recipe->path ? lock_load(arena, recipe, &lock, err)
                      : helper_lock_load(&options, recipe, output, &lock, err)) < 0 ||
        downloads_fill_folder(&options, lock, output, &size_bytes, err) < 0)
        return -1;
    args_print(args,
               "Fetched %s, %s, into %s\nNext, on the closed machine:\n"
               "  tfbundle build %s --offline --from %s\n",
               text_count(lock->packages.count, "file").text, text_size(size_bytes).text, output,
               recipe->argument, path_for_shell(arena, output));
    json_add_text(args->result, "path", output);
    json_add_count(args->result, "size", size_bytes);
    json_add_count(args->result, "files", lock->packages.count);
    return 0;
}

const struct command command_fetch = {
    .name = "fetch",
    .operand = "RECIPE",
    .operand_is_optional = true,
    .summary = "Fill a directory with a recipe's files, for a machine with no network",
    .description = "Files that are already there, or in the store, are not downloaded again.",
    .examples = "tfbundle fetch tf-1.12-cuda9 -o files\n"
                "tfbundle build tf-1.12-cuda9 --offline --from files",
    .options = { OPTION_OUTPUT, OPTION_FROM, OPTION_OFFLINE, OPTION_CACHE, OPTION_NO_SPACE_CHECK,
                 OPTION_JOBS, OPTION_PLATFORM },
    .run = run,
};
