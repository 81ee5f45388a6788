#include "recipe/cuda_sources.h"

#include "common/cuda_releases.h"

bool cuda_sources_want_nvcc(const struct recipe *recipe)
{
    LIST_EACH (variable, &recipe->variables) {
        if (text_equal(variable->key, "FORCE_CUDA") && text_equal(variable->value, "0"))
            return false;
    }
    return recipe->cuda != NULL;
}

const char *cuda_sources_remedy(struct arena *arena, const struct recipe *recipe)
{
    return arena_format(arena,
                        "Build with --cuda-from DIR, where DIR is your site's CUDA %s toolkit. To "
                        "compile for the CPU alone, add to the recipe: \"variables\": "
                        "{\"FORCE_CUDA\": \"0\"}",
                        recipe->cuda);
}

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

struct texts cuda_sources_gpus(struct arena *arena, const struct recipe *recipe)
{
    struct texts wanted = recipe->gpus;
    if (wanted.count == 0)
        wanted = texts_split(arena, cuda_release_for(recipe->cuda)->default_gpus, " ");
    struct texts gpus = { 0 };
    LIST_EACH (gpu, &wanted)
        LIST_ADD(arena, &gpus, known_to_nvcc(arena, recipe->cuda, gpu));
    gpus = texts_distinct(arena, &gpus);
    list_sort(&gpus.untyped, compare_gpus);
    return gpus;
}

const char *cuda_sources_announce(struct arena *arena, const struct recipe *recipe,
                                  const char *name)
{
    struct texts gpus = cuda_sources_gpus(arena, recipe);
    return arena_format(arena,
                        "%s has no wheel for this stack. Any CUDA code that its build compiles is "
                        "for compute capability %s, and can take hours%s",
                        name, texts_join(arena, &gpus, ", "),
                        recipe->gpus.count ? "" : "; --gpu narrows that to your GPUs");
}
