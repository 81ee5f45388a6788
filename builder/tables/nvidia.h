/* Which libraries are CUDA's, and which must come from the host. */
#pragma once

#include <stdbool.h>

/* Each takes a file name without a folder. */
bool library_is_gpu(const char *name);
bool library_is_driver(const char *name);
bool library_is_glibc(const char *name);
/* Beyond glibc, what every wheel may expect of a host without a display. */
bool library_is_manylinux(const char *name);
