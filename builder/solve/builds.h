/* PyTorch and the packages around it come in one build for each CUDA, and others for the CPU and
 * for other makers' GPUs. A version's local label names the build, as in 1.7.1+cu110, or else the
 * file's directory does. Solvers take the label that sorts last, so tfbundle chooses for them. */
#pragma once

#include "recipe/stacks.h"
#include "solve/uv.h"

/* Where a page lists several files under one name, this takes the one for the recipe's CUDA. */
int builds_choose_files(struct solve *solve, const struct pylock_packages *packages,
                        struct error *err);
/* Refuses a build of the framework, or of a package that is tied to its CUDA, that is for something
 * else. */
int builds_check(struct arena *arena, const struct recipe *recipe, const struct lock *lock,
                 const struct stacks *stacks, struct error *err);
