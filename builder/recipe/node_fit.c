#include "recipe/node_fit.h"

#include "common/cuda_releases.h"
#include "packaging/requirement.h"
#include "recipe/recipe_keys.h"
#include "tables/framework.h"
#include "tables/gpu_models.h"

/* These are the stacks of stacks.json that are not built-in recipes. */
static const struct catalogue_entry measured_stacks[] = {
#include "recipe/measured_stacks.def"
    { 0 },
};

/* Reads "8.6", "86" or "sm_86". Returns 0 for anything else. */
static int parse_capability(const char *gpu)
{
    const char *digits = text_after(gpu, "sm_") ? gpu + strlen("sm_") : gpu;
    if (text_matches(digits, "[1-9].[0-9]") || text_matches(digits, "1[0-9].[0-9]"))
        return 10 * version_part(digits, 0) + version_part(digits, 1);
    if (text_matches(digits, "[2-9][0-9]") || text_matches(digits, "1[0-9][0-9]"))
        return version_part(digits, 0);
    return 0;
}

static int compare_gpus(const void *left, const void *right)
{
    return version_compare(left, right);
}

static const char *capability_text(struct arena *arena, int capability)
{
    return arena_format(arena, "%d.%d", capability / 10, capability % 10);
}

static bool is_gpu(struct arena *arena, const char *typed)
{
    return parse_capability(typed) || gpu_models_find(arena, typed).count;
}

/* A name may hold spaces, so they separate GPUs only where each word is one. */
static struct texts split_gpus(struct arena *arena, const char *value)
{
    struct texts pieces = texts_split(arena, value, ",;\r\n"), gpus = { 0 };
    LIST_EACH (piece, &pieces) {
        struct texts words = texts_split(arena, piece, " \t");
        bool are_gpus = true;
        LIST_EACH (word, &words)
            are_gpus &= is_gpu(arena, word);
        if (are_gpus)
            LIST_EXTEND(arena, &gpus, &words);
        else
            LIST_ADD(arena, &gpus, text_trimmed_copy(arena, piece));
    }
    if (gpus.count == 0)
        LIST_ADD(arena, &gpus, value);
    return gpus;
}

static int add_gpu(struct arena *arena, const char *typed, struct gpu_node *node, struct error *err)
{
    struct texts *gpus = &node->gpus;
    if (parse_capability(typed)) {
        LIST_ADD(arena, gpus, capability_text(arena, parse_capability(typed)));
        return 0;
    }
    struct gpu_models models = gpu_models_find(arena, typed);
    LIST_EACH (model, &models) {
        LIST_ADD(arena, gpus, capability_text(arena, model->capability));
        log_line("The %s has compute capability %s%s", model->name, gpus->items[gpus->count - 1],
                 model->is_beside_arm ? ", and an aarch64 processor" : "");
        node->platform = model->is_beside_arm ? &platform_aarch64 : node->platform;
    }
    if (models.count)
        return 0;
    struct texts near = gpu_models_list_near(arena, typed);
    error_usage(err, "--gpu: no NVIDIA GPU is known as '%s'; did you mean %s?", typed,
                texts_join_choices(arena, &near));
    return error_add_line(err, "A compute capability such as 7.0 works for any GPU. 'nvidia-smi "
                               "--query-gpu=compute_cap --format=csv' shows it.");
}

bool gpu_node_is_driver(const char *text)
{
    return !text[strspn(text, "0123456789.")] && version_part(text, 0) >= 100;
}

int gpu_node_parse(struct arena *arena, const char *driver, const struct texts *gpus,
                   const char *glibc, struct gpu_node *node, struct error *err)
{
    if (driver && !gpu_node_is_driver(driver))
        return error_usage(
            err,
            "--driver needs the \"Driver Version\" that nvidia-smi shows, such as 470.82, not '%s'",
            driver);
    if (glibc && (!recipe_is_release(glibc) || version_part(glibc, 0) != 2))
        return error_usage(err, "--glibc needs what 'ldd --version' shows, such as 2.17, not '%s'",
                           glibc);
    *node = (struct gpu_node){ .driver = driver, .glibc = glibc };
    LIST_EACH (value, gpus) {
        struct texts names = split_gpus(arena, value);
        LIST_EACH (name, &names) {
            if (add_gpu(arena, name, node, err) < 0)
                return -1;
        }
    }
    node->gpus = texts_distinct(arena, &node->gpus);
    list_sort(&node->gpus.untyped, compare_gpus);
    return 0;
}

bool gpu_node_is_described(const struct gpu_node *node)
{
    return node->driver || node->glibc || node->gpus.count;
}

const struct platform *gpu_node_platform(const struct gpu_node *node)
{
    return node->platform ? node->platform : platform_host();
}

static bool lacks_ptx(struct arena *arena, const struct recipe *recipe)
{
    LIST_EACH (text, &recipe->pip) {
        struct requirement line;
        if (requirement_parse(arena, text, &line, IGNORE_ERROR) < 0 || !requirement_exact(&line))
            continue;
        const struct framework *framework = framework_of_package(line.project);
        if (framework && framework->no_ptx_since &&
            version_compare(requirement_exact(&line), framework->no_ptx_since) >= 0)
            return true;
    }
    return false;
}

const struct catalogue_entry *node_fit_needs(struct arena *arena, const char *key,
                                             const struct recipe *recipe)
{
    const struct catalogue_entry *tables[] = {
        catalogue_of(recipe->platform->machine),
        recipe->platform == &platform_x86_64 ? measured_stacks : NULL, NULL
    };
    for (size_t i = 0; tables[i]; i++) {
        for (const struct catalogue_entry *entry = tables[i]; entry->recipe; entry++) {
            if (text_equal(entry->recipe, key))
                return entry;
        }
    }
    return ARENA_NEW(arena, struct catalogue_entry, .glibc = recipe->glibc,
                     .stack = { .cuda = recipe->cuda,
                                .driver = recipe_driver(recipe),
                                .lacks_ptx = lacks_ptx(arena, recipe) });
}

const struct catalogue_entry *node_fit_needs_unsolved(struct arena *arena, const char *key,
                                                      const struct recipe *recipe)
{
    struct catalogue_entry *needs =
        arena_duplicate(arena, node_fit_needs(arena, key, recipe), sizeof(*needs));
    if (version_compare(recipe->glibc, needs->glibc) > 0)
        needs->glibc = recipe->glibc;
    return needs;
}

/* Returns why the driver and the GPU cannot go together, or NULL. */
static const char *find_mismatch(struct arena *arena, const struct gpu_node *node, int capability)
{
    if (!node->driver || !capability)
        return NULL;
    const struct gpu_row *row = gpu_table_find(capability);
    int branch = version_part(node->driver, 0);
    if (branch < row->first_branch)
        return arena_format(arena, "this GPU needs driver %d or later", row->first_branch);
    if (branch > row->last_branch)
        return arena_format(arena, "no driver after branch %d supports this GPU", row->last_branch);
    return NULL;
}

/* `capability` is 0 if no GPU was named. */
static struct node_fit judge_gpu(struct arena *arena, const struct gpu_node *node, int capability,
                                 const struct catalogue_entry *needs)
{
    static const struct node_fit by_support[] = {
        [SUPPORT_NATIVE] = { "yes", NULL, "native code" },
        [SUPPORT_UNMEASURED] = { "not measured", NULL, "nothing known rules it out" },
        [SUPPORT_JIT] = { "yes", NULL, "slow first start, through the driver's JIT" },
        [SUPPORT_NO_FFT] = { "not promised", NULL, "FFTs fail on this GPU with CUDA 11.7's cuFFT" },
        [SUPPORT_NOT_PROMISED] = { "not promised", NULL, "its cuDNN is older than this GPU" },
        [SUPPORT_NEEDS_PATCH] = { "no", NULL,
                                  "on Turing it needs a patched cuBLAS, through --cuda-from" },
        [SUPPORT_PTX_TOO_NEW] = { "no", NULL, "this GPU needs PTX that the driver is too old for" },
        [SUPPORT_NO_CODE] = { "no", NULL, "no code for this GPU" },
        [SUPPORT_WRONG_NUMBERS] = { "no", NULL, "silently wrong numbers on Ampere and later" },
    };
    const char *mismatch = find_mismatch(arena, node, capability);
    if (mismatch)
        return (struct node_fit){ "no", gpu_support_name(SUPPORT_NO_CODE), mismatch };
    int level = node->driver ? cuda_level_of_driver(node->driver) : 0;
    enum driver_fit driver =
        node->driver ? cuda_driver_fit(&needs->stack, level, node->driver) : DRIVER_FITS;
    if (driver == DRIVER_TOO_OLD)
        return (struct node_fit){ "no", NULL, "the driver is too old" };
    if (node->glibc && version_compare(node->glibc, needs->glibc) < 0)
        return (struct node_fit){ "no", NULL, "glibc is too old" };
    if (!capability && !node->driver)
        return (struct node_fit){ "yes", NULL, "by glibc; add --driver and --gpu" };
    if (!capability)
        return (struct node_fit){ "yes", NULL,
                                  driver == DRIVER_FITS
                                      ? "by the driver; add --gpu"
                                      : "by minor-version compatibility; add --gpu" };
    const struct gpu_code *worst = NULL;
    enum gpu_support support = gpu_support_of(&needs->stack, capability, level, &worst);
    struct node_fit fit = by_support[support];
    fit.code = gpu_support_name(support);
    if (support == SUPPORT_JIT && !needs->stack.measured)
        fit = (struct node_fit){
            "not measured", fit.code,
            "its CUDA is older than this GPU, so it runs only if all its libraries hold PTX"
        };
    if (support == SUPPORT_NATIVE && driver == DRIVER_MINOR_COMPATIBLE)
        fit.why = "native code, by minor-version compatibility";
    return fit;
}

int node_fit_badness(struct node_fit fit)
{
    static const char *const answers[] = { "yes", "not measured", "not promised", "no" };
    int rank = 0;
    while (!text_equal(fit.runs, answers[rank]))
        rank++;
    return 2 * rank + text_equal(fit.code, gpu_support_name(SUPPORT_JIT));
}

bool node_fit_is_good(struct node_fit fit)
{
    return node_fit_badness(fit) < node_fit_badness((struct node_fit){ .runs = "not promised" });
}

/* With several GPUs, the driver is the oldest of their nodes'. One that it cannot run has at least
 * the first branch that can. */
static struct gpu_node node_of(struct arena *arena, struct gpu_node node, const char *gpu)
{
    int branch = gpu_table_find(parse_capability(gpu))->first_branch;
    if (node.driver && gpu != node.gpus.items[0] && version_part(node.driver, 0) < branch)
        node.driver = arena_format(arena, "%d.999", branch);
    return node;
}

struct node_fit node_fit_judge(struct arena *arena, const struct gpu_node *node,
                               const struct catalogue_entry *needs)
{
    struct node_fit worst = judge_gpu(arena, node, 0, needs);
    const char *worst_gpu = NULL;
    bool all_alike = true;
    LIST_EACH (gpu, &node->gpus) {
        struct gpu_node own = node_of(arena, *node, gpu);
        struct node_fit fit = judge_gpu(arena, &own, parse_capability(gpu), needs);
        all_alike &= !worst_gpu || text_equal(fit.why, worst.why);
        if (!worst_gpu || node_fit_badness(fit) > node_fit_badness(worst)) {
            worst = fit;
            worst_gpu = gpu;
        }
    }
    if (!all_alike)
        worst.why = arena_format(arena, "%s (%s)", worst.why, worst_gpu);
    return worst;
}

const char *node_fit_describe_gpus(struct arena *arena, const struct catalogue_entry *needs)
{
    int first = 0, last = 0, last_native = 0, newest = 0;
    for (const struct gpu_row *row = gpu_table; row->capability; row++) {
        const struct gpu_code *worst = NULL;
        if (row->is_embedded)
            continue;
        newest = row->capability;
        enum gpu_support support = gpu_support_of(&needs->stack, newest, 0, &worst);
        if (support > SUPPORT_JIT)
            continue;
        first = first ? first : newest;
        last = newest;
        if (support < SUPPORT_JIT)
            last_native = last;
    }
    bool later = last_native && last_native < last && last == newest;
    if (later)
        last = last_native;
    return arena_format(arena, "%d.%d-%d.%d%s", first / 10, first % 10, last / 10, last % 10,
                        later ? "+" : "");
}
