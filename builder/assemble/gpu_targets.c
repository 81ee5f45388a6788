#include "assemble/gpu_targets.h"

#include "common/cuda_releases.h"

/* A GPU that nvcc does not know runs the machine code or the PTX of the last one that it does. */
static const char *known_to_nvcc(struct arena *arena, const char *cuda, const char *gpu)
{
    int known = gpu_table_newest_for(cuda, 10 * version_part(gpu, 0) + version_part(gpu, 1));
    return known ? arena_format(arena, "%d.%d", known / 10, known % 10) : gpu;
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
    struct texts wanted = recipe->gpus;
    if (wanted.count == 0)
        wanted = texts_split(arena, cuda_release_for(recipe->cuda)->default_gpus, " ");
    struct texts gpus = { 0 }, for_cmake = { 0 };
    LIST_EACH (gpu, &wanted)
        LIST_ADD(arena, &gpus, known_to_nvcc(arena, recipe->cuda, gpu));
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
