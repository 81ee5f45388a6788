/* Runs a kernel on random input and checks every word of its output. Needs a current context. */
#pragma once

#include "probe/driver.h"

/* The oldest PTX that every driver since CUDA 7.5 compiles. */
#define KERNEL_BASELINE_ISA "4.3"

bool kernel_run(const struct cuda *cuda, const char *isa, struct outcome *outcome);
