#include "commands/table.h"
#include "common/versions.h"
#include "recipe/lock.h"
#include "recipe/node_fit.h"

struct row {
    const struct recipe *recipe;
    const struct lock *lock;
    const struct catalogue_entry *needs;
    const char *framework, *framework_version, *python, *cudnn, *gpus, *tested;
    struct node_fit fit;
};

/* Returns the first two numbers of cuDNN's version, or NULL. */
static const char *cudnn_of(struct arena *arena, const struct lock *lock)
{
    LIST_EACH (package, &lock->packages) {
        if (locked_package_role(package) == NVIDIA_CUDNN)
            return arena_format(arena, "%d.%d", version_part(package->version, 0),
                                version_part(package->version, 1));
    }
    return NULL;
}

/* PyPI has most of the real CUDA 9.0, inside other projects' wheels, and nothing of CUDA 8.0. */
static const char *describe_testing(const struct catalogue_entry *needs)
{
    if (needs->stack.measured)
        return "real";
    return text_equal(needs->stack.cuda, "9.0") ? "partly real" : "NVIDIA stand-ins";
}

static int read_row(struct arena *arena, const char *name, struct row *row, struct error *err)
{
    struct recipe *recipe = NULL;
    struct lock *lock = NULL;
    if (recipe_load(arena, name, &recipe, err) < 0 ||
        lock_load_partial(arena, recipe, &lock, err) < 0)
        return -1;
    const struct catalogue_entry *needs = node_fit_needs(arena, name, recipe);
    *row = (struct row){
        .recipe = recipe,
        .lock = lock,
        .needs = needs,
        .python = lock_python_release(arena, lock),
        .cudnn = cudnn_of(arena, lock),
        .gpus = node_fit_describe_gpus(arena, needs),
        .tested = describe_testing(needs),
    };
    struct locked_framework found = lock_framework(lock);
    const struct recipe_file *unpinned = lock_unpinned(lock, recipe);
    row->framework = found.package ? found.framework->name : NULL;
    row->framework_version = found.package ? found.package->version : NULL;
    if (unpinned) {
        row->framework = unpinned->name;
        row->framework_version = unpinned->version;
        row->tested = "stand-ins; unpinned";
    }
    return 0;
}

static void add_json(struct json *rows, const struct row *row)
{
    const struct catalogue_entry *needs = row->needs;
    struct json *object = json_add_object(rows, NULL);
    json_add_text(object, "name", row->recipe->name);
    json_add_text(object, "summary", row->recipe->summary);
    json_add_text(object, "framework", row->framework);
    json_add_text(object, "framework_version", row->framework_version);
    json_add_text(object, "python", row->python);
    recipe_add_gpu_needs(object, row->recipe);
    json_add_text(object, "cudnn", row->cudnn);
    json_add_text(object, "glibc", needs->glibc);
    json_add_text(object, "gpus", row->gpus);
    json_add_count(object, "download_size", lock_size_bytes(row->lock));
    if (needs->bundle.files) {
        json_add_count(object, "size", (uint64_t)needs->bundle.mib << 20);
        json_add_count(object, "files", needs->bundle.files);
        json_add_count(object, "left_out_size", (uint64_t)needs->left_out.mib << 20);
        json_add_count(object, "left_out_files", needs->left_out.files);
    }
    json_add_text(object, "tested", row->tested);
    json_add_bool(object, "pinned", !lock_unpinned(row->lock, row->recipe));
    json_add_text(object, "runs", row->fit.runs);
    json_add_text(object, "code", row->fit.code);
    json_add_text(object, "why", row->fit.why);
}

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

#define FIRST_COLUMNS "%-21s %-6s %-5s %-9s %-9s "
#define OTHER_COLUMNS "%-9s %-5s %-5s %-8s %-7s %-5s %s\n"

static void add_text(struct arena *arena, struct buffer *table, const struct row *row)
{
    const struct catalogue_size *size = &row->needs->bundle;
    const char *download = lock_size_text(arena, row->lock);
    if (lock_unpinned(row->lock, row->recipe) && !text_ends(download, "+"))
        download = arena_format(arena, "%s+", download);
    buffer_format(table, FIRST_COLUMNS, row->recipe->name, or_dash(row->python),
                  or_dash(row->recipe->cuda), or_dash(recipe_driver(row->recipe)), download);
    if (row->fit.runs)
        buffer_format(table, "%s: %s\n", row->fit.runs, row->fit.why);
    else
        buffer_format(table, OTHER_COLUMNS, or_dash(row->framework_version), or_dash(row->cudnn),
                      row->needs->glibc, row->gpus,
                      size->files ? text_size((uint64_t)size->mib << 20).text : "-",
                      size->files ? arena_format(arena, "%u", size->files) : "-", row->tested);
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(left, right);
}

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct gpu_node node;
    if (gpu_node_parse(args->arena, args_value(args, OPTION_DRIVER), &args->values[OPTION_GPU],
                       args_value(args, OPTION_GLIBC), &node, err) < 0)
        return -1;
    struct json *rows = json_add_array(args->result, "recipes");
    struct texts names = recipe_builtin_names(arena);
    list_sort(&names.untyped, compare_names);
    auto_buffer struct buffer table = { 0 };
    buffer_format(&table, FIRST_COLUMNS, "RECIPE", "PYTHON", "CUDA", "DRIVER", "DOWNLOAD");
    if (gpu_node_is_described(&node))
        buffer_format(&table, "RUNS\n");
    else
        buffer_format(&table, OTHER_COLUMNS, "FRAMEWORK", "CUDNN", "GLIBC", "GPUS", "SIZE", "FILES",
                      "TESTED");
    LIST_EACH (name, &names) {
        struct row row;
        if (read_row(arena, name, &row, err) < 0)
            return -1;
        if (gpu_node_is_described(&node))
            row.fit = node_fit_judge(arena, &node, row.needs);
        add_json(rows, &row);
        add_text(arena, &table, &row);
    }

    args_print(args, "%s", buffer_text(&table));
    return 0;
}

const struct command command_list = {
    .name = "list",
    .summary = "List the built-in recipes, and which would run on a node",
    .description =
        "DRIVER is the oldest NVIDIA driver released for the recipe's CUDA; nvidia-smi shows "
        "yours.\n"
        "A + after DOWNLOAD marks a file of unknown size, and after GPUS later GPUs that run "
        "through\n"
        "the driver's JIT. GPUS and RUNS come from the code in the real libraries; only\n"
        "'tfbundle check' on the node itself proves them. 'tfbundle new' knows more releases.",
    .examples = "tfbundle list\n"
                "tfbundle list --driver 470.82 --gpu 7.0 --glibc 2.17",
    .options = { OPTION_DRIVER, OPTION_GPU, OPTION_GLIBC },
    .run = run,
};
