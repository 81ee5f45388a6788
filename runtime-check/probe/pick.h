/* This finds the free GPUs, and what to call one in CUDA_VISIBLE_DEVICES. */
#pragma once

#include "probe/findings.h"

/* Fails the GPUs that NVML shows in use. */
void pick_rule_out(struct findings *findings);
/* Fails an open GPU if its memory shows that someone is using it. */
bool pick_check_memory(struct gpu_findings *gpu);
const char *pick_name(const struct findings *findings, int index);
