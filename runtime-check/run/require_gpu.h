/* This stops a job at once that would otherwise have run on the CPU. */
#pragma once

#include <stdbool.h>

/* Runs the bundle's probe, and exits with its status unless it passes. Sets CUDA_VISIBLE_DEVICES to
 * the GPU that `pick` chose, or to the granted GPUs if the job can see others. `timeout` may be
 * NULL. */
void require_gpu(const char *root, bool pick, const char *timeout);
