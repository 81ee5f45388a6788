#include <stdio.h>
#include <string.h>

#include "commands/command.h"
#include "common/catalogue.h"
#include "common/cuda_releases.h"
#include "publish/manifest.h"

/* The node that the user describes. Either half may be missing. */
struct node {
    const char *driver;
    int capability;
};

struct fit {
    const char *runs; /* "yes", "no" or "not measured" */
    const char *code; /* or NULL */
    const char *why;
};

static int read_node(const struct args *args, struct node *node, struct error *err)
{
    const char *driver = args_value(args, OPTION_DRIVER), *gpu = args_value(args, OPTION_GPU);
    if (driver && (driver[strspn(driver, "0123456789.")] || version_part(driver, 0) < 100))
        return error_usage(
            err,
            "--driver needs the \"Driver Version\" that nvidia-smi shows, such as 470.82, not '%s'",
            driver);
    node->driver = driver;
    if (!gpu)
        return 0;
    const char *digits = text_after(gpu, "sm_") ? gpu + 3 : gpu;
    if (text_matches(digits, "[1-9].[0-9]") || text_matches(digits, "1[0-9].[0-9]"))
        node->capability = 10 * version_part(digits, 0) + version_part(digits, 1);
    else if (text_matches(digits, "[2-9][0-9]") || text_matches(digits, "1[0-9][0-9]"))
        node->capability = version_part(digits, 0);
    else
        return error_usage(
            err,
            "--gpu needs a compute capability such as 7.0, not '%s'; "
            "'nvidia-smi --query-gpu=compute_cap --format=csv' or 'tfbundle check' shows it",
            gpu);
    return 0;
}

static struct fit judge(const struct recipe *recipe, const struct node *node)
{
    static const struct fit by_support[] = {
        [SUPPORT_NATIVE] = { "yes", NULL, "native code" },
        [SUPPORT_UNMEASURED] = { "not measured", NULL, "nothing known rules it out" },
        [SUPPORT_JIT] = { "yes", NULL, "slow first start, through the driver's JIT" },
        [SUPPORT_PTX_TOO_NEW] = { "no", NULL, "this GPU needs PTX that the driver is too old for" },
        [SUPPORT_NO_CODE] = { "no", NULL, "no code for this GPU" },
        [SUPPORT_WRONG_NUMBERS] = { "no", NULL, "silently wrong numbers on Ampere and later" },
    };
    int level = node->driver ? cuda_level_of_driver(node->driver) : 0;
    enum driver_fit driver =
        node->driver ? cuda_driver_fit(recipe->cuda, level, node->driver) : DRIVER_FITS;
    if (driver == DRIVER_TOO_OLD)
        return (struct fit){ "no", NULL, "the driver is too old" };
    if (!node->capability)
        return (struct fit){ "yes", NULL,
                             driver == DRIVER_FITS ? "by the driver; add --gpu"
                                                   : "by minor-version compatibility; add --gpu" };
    const struct catalogue_entry *entry = catalogue;
    while (entry->recipe && !text_equal(entry->recipe, recipe->name))
        entry++;
    const struct gpu_code *worst = NULL;
    struct gpu_stack stack =
        entry->recipe ? entry->stack : (struct gpu_stack){ .cuda = recipe->cuda };
    enum gpu_support support = gpu_support_of(&stack, node->capability, level, &worst);
    struct fit fit = by_support[support];
    fit.code = gpu_support_name(support);
    if (support == SUPPORT_JIT && !stack.measured)
        fit.runs = "not measured";
    if (support == SUPPORT_NATIVE && driver == DRIVER_MINOR_COMPATIBLE)
        fit.why = "native code, by minor-version compatibility";
    return fit;
}

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct node node = { 0 };
    if (read_node(args, &node, err) < 0)
        return -1;
    bool judging = node.driver || node.capability;
    struct json *result = json_new(arena), *rows = json_add_array(result, "recipes");
    struct list names = recipe_builtin_names(arena);
    auto_buffer struct buffer table = { 0 };
    buffer_format(&table, "%-18s %-7s %-5s %-10s %-9s %s\n", "RECIPE", "PYTHON", "CUDA", "DRIVER",
                  "DOWNLOAD", judging ? "RUNS" : "SUMMARY");
    for (size_t i = 0; i < names.count; i++) {
        struct recipe *recipe = NULL;
        struct lock *lock = NULL;
        if (recipe_load(arena, names.items[i], &recipe, err) < 0 ||
            lock_load(arena, recipe, &lock, err) < 0)
            return -1;
        const struct cuda_release *release = cuda_release_find(recipe->cuda);
        const char *python = lock_python_release(arena, lock);
        struct fit fit = judging ? judge(recipe, &node) : (struct fit){ 0 };
        buffer_format(
            &table, "%-18s %-7s %-5s %-10s %-9s %s\n", recipe->name, or_dash(python),
            or_dash(recipe->cuda), release ? release->driver : "-", lock_size_text(arena, lock),
            judging ? arena_format(arena, "%s: %s", fit.runs, fit.why) : or_dash(recipe->summary));
        struct json *row = json_add_object(rows, NULL);
        json_add_text(row, "name", recipe->name);
        json_add_text(row, "summary", recipe->summary);
        json_add_text(row, "python", python);
        manifest_add_gpu_needs(row, recipe);
        json_add_count(row, "download_size", lock_size_bytes(lock));
        json_add_text(row, "runs", fit.runs);
        json_add_text(row, "code", fit.code);
        json_add_text(row, "why", fit.why);
    }
    if (args_has(args, OPTION_JSON))
        args_print_json(args, result);
    else
        fputs(buffer_text(&table), stdout);
    return 0;
}

const struct command command_list = {
    .name = "list",
    .summary = "List the built-in recipes, and which would run on a node",
    .description = "DRIVER is the oldest NVIDIA driver released for the recipe's CUDA; nvidia-smi "
                   "shows yours.\n"
                   "A + after DOWNLOAD marks a recipe with a file of unknown size. RUNS comes from "
                   "the code in\n"
                   "the real libraries; only 'tfbundle check' on the node itself proves it.",
    .examples = "tfbundle list\n"
                "tfbundle list --driver 470.82 --gpu 7.0",
    .options = { OPTION_DRIVER, OPTION_GPU },
    .run = run,
};
