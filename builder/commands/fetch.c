#include <stdio.h>

#include "base/file.h"
#include "base/path.h"
#include "workflows/downloads.h"

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct recipe *recipe = NULL;
    struct lock *lock = NULL;
    struct fetch fetch;
    const char *output = args_value(args, OPTION_OUTPUT);
    if (!output)
        return error_usage(err, "'fetch' needs a folder to fill: -o DIR");
    if (recipe_load(arena, args->operand, &recipe, err) < 0 ||
        lock_load(arena, recipe, &lock, err) < 0 ||
        file_absolute(arena, output, &output, err) < 0 ||
        downloads_into(args, lock, output, &fetch, err) < 0 || folder_create(output, err) < 0)
        return -1;

    uint64_t size_bytes = 0;
    LIST_EACH (item, &fetch.items) {
        const char *path = arena_format(arena, "%s/%s", output, item->locked->file);
        if (!text_equal(item->path, path) && file_copy(item->path, path, err) < 0)
            return -1;
        size_bytes += (uint64_t)file_size(path);
    }
    if (!args_has(args, OPTION_JSON)) {
        printf("Fetched %zu files, %s, into %s\nNext, on the closed machine:\n  tfbundle build %s "
               "--offline --from %s\n",
               fetch.items.count, text_size(size_bytes).text, output, recipe->argument,
               path_for_shell(arena, output));
        return 0;
    }
    struct json *result = json_new(arena);
    json_add_bool(result, "ok", true);
    json_add_text(result, "path", output);
    json_add_count(result, "size", size_bytes);
    json_add_count(result, "files", fetch.items.count);
    args_print_json(args, result);
    return 0;
}

const struct command command_fetch = {
    .name = "fetch",
    .operand = "RECIPE",
    .summary = "Fill a folder with a recipe's files, for a machine with no network",
    .description = "Files that are already there, or in the store, are not downloaded again.",
    .examples = "tfbundle fetch tf-1.12-cuda9 -o files\n"
                "tfbundle build tf-1.12-cuda9 --offline --from files",
    .options = { OPTION_OUTPUT, OPTION_FROM, OPTION_OFFLINE, OPTION_CACHE, OPTION_NO_SPACE_CHECK,
                 OPTION_JOBS },
    .run = run,
};
