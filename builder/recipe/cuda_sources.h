/* This says what a recipe wants done with sources that hold CUDA code. */
#pragma once

#include "recipe/recipe.h"

/* It is false without CUDA, and where "variables" sets FORCE_CUDA to 0. */
bool cuda_sources_want_nvcc(const struct recipe *recipe);
/* Says what to do when the lock has no nvcc. */
const char *cuda_sources_remedy(struct arena *arena, const struct recipe *recipe);
/* Lists the compute capabilities that nvcc compiles for, the oldest first. */
struct texts cuda_sources_gpus(struct arena *arena, const struct recipe *recipe);
/* Returns the line that tells the user so, before the build. */
const char *cuda_sources_announce(struct arena *arena, const struct recipe *recipe,
                                  const char *name);
