#include "assemble/gpu_targets.h"

#include "common/versions.h"
#include "recipe/cuda_sources.h"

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
    struct texts gpus = cuda_sources_gpus(arena, recipe), for_cmake = { 0 };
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
