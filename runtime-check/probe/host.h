/* The node's C library, CPU and NVIDIA kernel module. */
#pragma once

#include "probe/needs.h"

void host_check(const struct needs *needs, struct host_findings *host);
/* Those of `flags`, separated by spaces, that the CPU lacks; "" if it has them all. */
const char *host_missing_cpu_flags(const char *flags);
/* "" if the module is not loaded. */
const char *host_module_version(void);
