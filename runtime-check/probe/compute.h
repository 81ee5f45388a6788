/* A small cuBLAS product and a small cuDNN convolution, compared with the CPU's. */
#pragma once

#include "probe/driver.h"

#define VERIFY_BUNDLE "Check the bundle with 'tfbundle verify'."

bool compute_sgemm(const struct cuda *cuda, void *library, struct outcome *outcome);
bool compute_convolution(const struct cuda *cuda, void *library, struct outcome *outcome);
