/* A bundle without nvcc leaves CUDA_HOME to a site's toolkit that matches it. */
#pragma once

/* `cuda_home` is the value from before this activation, or NULL. Returns NULL if there is no such
 * toolkit, or the bundle needs none. */
const char *site_cuda_find(const char *bundle, const char *cuda_home);
