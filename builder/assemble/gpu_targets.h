/* This chooses the GPUs that sources are compiled for. Left alone, their builds would ask the build
 * host's GPU, which a login node lacks. */
#pragma once

#include "recipe/recipe.h"

/* Adds the variables that PyTorch and CMake read, unless the recipe sets them itself. */
void gpu_targets_set(struct arena *arena, const struct recipe *recipe, struct texts *environment);
