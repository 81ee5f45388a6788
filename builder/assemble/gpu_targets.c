#include "assemble/gpu_targets.h"

#include "common/versions.h"

static const char *usual_gpus(const char *cuda)
{
    static const struct pair rows[] = { { "13.0", "7.5 8.0 9.0 10.0 12.0" },
                                        { "12.8", "7.0 8.0 9.0 10.0 12.0" },
                                        { "11.8", "6.0 7.0 8.0 9.0" },
                                        { "11.0", "6.0 7.0 8.0" },
                                        { "0", "3.5 6.0 7.0" } };
    const struct pair *row = rows;
    while (version_compare(cuda, row->key) < 0)
        row++;
    return row->value;
}

/* A GPU that nvcc does not know runs the machine code or the PTX of the last one that it does. */
static const char *known_to_nvcc(const char *cuda, const char *gpu)
{
    static const struct pair first_cudas[] = {
        { "12.1", "12.9" }, { "12.0", "12.8" }, { "10.3", "12.9" }, { "10.0", "12.8" },
        { "9.0", "11.8" },  { "8.9", "11.8" },  { "8.6", "11.1" },  { "8.0", "11.0" },
        { "7.5", "10.0" },  { "7.0", "9.0" },   { "6.1", "8.0" },
    };
    bool is_unknown = version_compare(gpu, first_cudas[0].key) > 0;
    for (const struct pair *row = first_cudas; row < first_cudas + COUNT_OF(first_cudas); row++) {
        if (version_compare(row->key, gpu) > 0)
            continue;
        if (version_compare(row->value, cuda) <= 0)
            return is_unknown ? row->key : gpu;
        is_unknown = true;
    }
    return gpu;
}

static int compare_gpus(const void *left, const void *right)
{
    return version_compare(left, right);
}

static void set(struct arena *arena, const struct recipe *recipe, const char *name,
                const char *value, struct texts *environment)
{
    LIST_EACH (variable, &recipe->variables) {
        if (text_equal(variable->key, name))
            return;
    }
    LIST_ADD(arena, environment, arena_format(arena, "%s=%s", name, value));
}

void gpu_targets_set(struct arena *arena, const struct recipe *recipe, struct texts *environment)
{
    struct texts wanted =
        recipe->gpus.count ? recipe->gpus : texts_split(arena, usual_gpus(recipe->cuda), " ");
    struct texts gpus = { 0 }, for_cmake = { 0 };
    LIST_EACH (gpu, &wanted)
        LIST_ADD(arena, &gpus, known_to_nvcc(recipe->cuda, gpu));
    gpus = texts_distinct(arena, &gpus);
    list_sort(&gpus.untyped, compare_gpus);
    /* The newest also gets PTX, for later GPUs. */
    for (size_t i = 0; i < gpus.count; i++)
        LIST_ADD(arena, &for_cmake,
                 arena_format(arena, "%d%d%s", version_part(gpus.items[i], 0),
                              version_part(gpus.items[i], 1), i + 1 < gpus.count ? "-real" : ""));
    set(arena, recipe, "TORCH_CUDA_ARCH_LIST",
        arena_format(arena, "%s+PTX", texts_join(arena, &gpus, ";")), environment);
    set(arena, recipe, "CUDAARCHS", texts_join(arena, &for_cmake, ";"), environment);
    set(arena, recipe, "FORCE_CUDA", "1", environment);
}
