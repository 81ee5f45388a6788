#include "recipe/cuda_sources.h"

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
