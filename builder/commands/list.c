#include <stdio.h>

#include "commands/command.h"
#include "common/cuda_releases.h"
#include "publish/manifest.h"

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct json *result = json_new(arena), *rows = json_add_array(result, "recipes");
    struct list names = recipe_builtin_names(arena);
    auto_buffer struct buffer table = { 0 };
    buffer_format(&table, "%-18s %-7s %-5s %-10s %-9s %s\n", "RECIPE", "PYTHON", "CUDA", "DRIVER",
                  "DOWNLOAD", "SUMMARY");
    for (size_t i = 0; i < names.count; i++) {
        struct recipe *recipe = NULL;
        struct lock *lock = NULL;
        if (recipe_load(arena, names.items[i], &recipe, err) < 0 ||
            lock_load(arena, recipe, &lock, err) < 0)
            return -1;
        const struct cuda_release *release = cuda_release_find(recipe->cuda);
        const char *python = lock_python_release(arena, lock);
        buffer_format(&table, "%-18s %-7s %-5s %-10s %-9s %s\n", recipe->name, or_dash(python),
                      or_dash(recipe->cuda), release ? release->driver : "-",
                      lock_size_text(arena, lock), or_dash(recipe->summary));
        struct json *row = json_add_object(rows, NULL);
        json_add_text(row, "name", recipe->name);
        json_add_text(row, "summary", recipe->summary);
        json_add_text(row, "python", python);
        manifest_add_gpu_needs(row, recipe);
        json_add_count(row, "download_size", lock_size_bytes(lock));
    }
    if (args_has(args, OPTION_JSON))
        args_print_json(args, result);
    else
        fputs(buffer_text(&table), stdout);
    return 0;
}

const struct command command_list = {
    .name = "list",
    .summary = "List the built-in recipes",
    .description = "DRIVER is the oldest NVIDIA driver released for the recipe's CUDA; nvidia-smi "
                   "shows yours.\n"
                   "A + after DOWNLOAD marks a recipe with a file of unknown size.",
    .examples = "tfbundle list\n"
                "tfbundle list --json",
    .run = run,
};
