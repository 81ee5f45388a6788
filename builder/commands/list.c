#include "cli/columns.h"
#include "commands/plan_options.h"
#include "commands/table.h"
#include "common/versions.h"
#include "recipe/lock.h"
#include "recipe/saved_nodes.h"

struct row {
    const struct recipe *recipe;
    const struct lock *lock;
    const struct catalogue_entry *needs;
    const char *framework, *framework_version, *python, *cudnn, *gpus, *tested;
    struct node_fit fit;
};
DEFINE_LIST(rows, struct row *);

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

static int read_row(struct arena *arena, const char *name, const struct platform *platform,
                    struct row *row, struct error *err)
{
    struct recipe *recipe = NULL;
    struct lock *lock = NULL;
    if (recipe_load_for(arena, name, platform, &recipe, err) < 0 ||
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
    json_add_text(object, "platform", row->recipe->platform->machine);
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

static const struct column facts[] = {
    { .title = "RECIPE" },
    { .title = "PYTHON" },
    { .title = "CUDA" },
    { .title = "DRIVER" },
    { "DOWNLOAD", .spare = 1 },
    { "FRAMEWORK", .spare = 5 },
    { "CUDNN", .spare = 4 },
    { "GLIBC", .spare = 2 },
    { .title = "GPUS" },
    { "SIZE", .spare = 3 },
    { "FILES", .spare = 6 },
    { .title = "TESTED" },
    { 0 },
};
static const struct column verdicts[] = {
    { .title = "RECIPE" },
    { .title = "PYTHON" },
    { .title = "CUDA" },
    { .title = "DRIVER" },
    { "DOWNLOAD", .spare = 1 },
    { .title = "RUNS" },
    { 0 },
};

static struct columns_row *describe(struct arena *arena, const struct row *row)
{
    const struct catalogue_size *size = &row->needs->bundle;
    const char *download = lock_size_text(arena, row->lock);
    if (lock_unpinned(row->lock, row->recipe) && !text_ends(download, "+"))
        download = arena_format(arena, "%s+", download);
    struct columns_row *line = ARENA_NEW(
        arena, struct columns_row,
        { row->recipe->name, row->python, row->recipe->cuda, recipe_driver(row->recipe), download,
          row->fit.runs ? arena_format(arena, "%s: %s", row->fit.runs, row->fit.why)
                        : row->framework_version,
          row->cudnn, row->needs->glibc, row->gpus,
          size->files ? text_size_copy(arena, (uint64_t)size->mib << 20) : NULL,
          size->files ? arena_format(arena, "%u", size->files) : NULL, row->tested },
        STYLE_PLAIN);
    if (row->fit.runs)
        line->style = text_equal(row->fit.runs, "yes")  ? STYLE_GOOD
                      : text_equal(row->fit.runs, "no") ? STYLE_BAD
                                                        : STYLE_DOUBTFUL;
    return line;
}

static int compare_fits(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = node_fit_badness(a->fit) - node_fit_badness(b->fit);
    return order ? order : strverscmp(a->recipe->name, b->recipe->name);
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(left, right);
}

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct gpu_node node;
    if (plan_options_read_node(args, &node, err) < 0 || saved_nodes_complete(arena, &node, err) < 0)
        return -1;
    struct json *entries = json_add_array(args->result, "recipes");
    struct texts names = recipe_builtin_names(arena);
    struct rows rows = { 0 };
    struct columns_rows lines = { 0 };
    bool is_judged = gpu_node_is_described(&node);
    list_sort(&names.untyped, compare_names);
    LIST_EACH (name, &names) {
        struct row *row = arena_alloc(arena, sizeof(*row));
        if (read_row(arena, name, gpu_node_platform(&node), row, err) < 0)
            return -1;
        if (row->recipe->platform != gpu_node_platform(&node))
            continue;
        if (is_judged)
            row->fit = node_fit_judge(arena, &node, row->needs);
        add_json(entries, row);
        LIST_ADD(arena, &rows, row);
    }
    if (is_judged)
        list_sort(&rows.untyped, compare_fits);
    LIST_EACH (row, &rows)
        LIST_ADD(arena, &lines, describe(arena, row));
    args_print(args, "%s", columns_print(arena, is_judged ? verdicts : facts, &lines));
    return 0;
}

const struct command command_list = {
    .name = "list",
    .summary = "List the built-in recipes, and which would run on a node",
    .description =
        "DRIVER is the oldest NVIDIA driver released for the recipe's CUDA; nvidia-smi shows "
        "yours. A + after DOWNLOAD marks a file of unknown size, and after GPUS later GPUs that "
        "run through the driver's JIT. GPUS and RUNS come from the code in the real libraries; "
        "only 'tfbundle check' on the node itself proves them. 'tfbundle new' knows more releases. "
        "A wider terminal gets more columns, and --json has all.",
    .examples = "tfbundle list\n"
                "tfbundle list --driver 470.82 --gpu V100 --glibc 2.17\n"
                "tfbundle list --platform aarch64",
    .options = { OPTION_DRIVER, OPTION_GPU, OPTION_GLIBC, OPTION_PLATFORM },
    .is_query = true,
    .run = run,
};
