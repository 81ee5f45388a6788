/* This runs a kernel on random input and checks every word of its output. A GPU must be open. */
#pragma once

#include "probe/driver.h"

/* Every driver since CUDA 7.5 compiles this version of PTX. */
#define KERNEL_BASELINE_ISA "4.3"

bool kernel_run(const struct cuda *cuda, const char *isa, struct outcome *outcome);
