/* Some packages around the frameworks compile for the GPU while they run, and need more of CUDA
 * than the framework does. */
#pragma once

#include "draft/lists.h"

/* Returns the first of these packages that runs nvcc, or NULL. */
const char *neighbours_find_compiling(const struct texts *packages);
/* Adds the compilers and libraries that the project's packages and imports call for. */
void neighbours_serve(const struct draft *draft, struct draft_lists *lists);
