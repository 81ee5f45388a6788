/* This lists the GPUs and opens one, in a child process. */
#pragma once

#include "probe/driver.h"

/* Describes each visible GPU, and judges whether the bundle has code for it. */
void gpu_list(const struct cuda *cuda, const struct needs *needs, struct findings *findings);
/* Makes the GPU's primary context current, which the CUDA libraries then share. */
bool gpu_open(const struct cuda *cuda, int index, struct gpu_findings *gpu);
void gpu_close(const struct cuda *cuda, int index);
/* The GPU must be open. */
void gpu_measure_memory(const struct cuda *cuda, struct gpu_findings *gpu);
/* Calls the GPU busy, in place of the failure that it has, if little of its memory was free. */
void gpu_blame_memory(struct gpu_findings *gpu);
