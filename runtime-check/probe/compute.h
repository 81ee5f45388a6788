/* A small cuBLAS product and a small cuDNN convolution, compared with the CPU's. */
#pragma once

#include "probe/driver.h"

/* `gpu` is open. It keeps a failure that it has already. */
bool compute_sgemm(const struct cuda *cuda, const struct needs *needs, void *library,
                   struct gpu_findings *gpu);
bool compute_convolution(const struct cuda *cuda, const struct needs *needs, void *library,
                         struct gpu_findings *gpu);
