/* Stops a job at once that would otherwise have run on the CPU. */
#pragma once

#include <stdbool.h>

/* Runs the bundle's probe, and exits with its status unless it passes. With `pick`, sets
 * CUDA_VISIBLE_DEVICES to the GPU that it chose. */
void require_gpu(const char *root, bool pick);
