/* These run a small cuBLAS product and a small cuDNN convolution, and compare with the CPU's. */
#pragma once

#include "probe/driver.h"

/* `gpu` must be open. An earlier failure of it is kept. */
bool compute_sgemm(const struct cuda *cuda, const struct needs *needs, void *library,
                   struct gpu_findings *gpu);
bool compute_convolution(const struct cuda *cuda, const struct needs *needs, void *library,
                         struct gpu_findings *gpu);
