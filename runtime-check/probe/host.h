/* The node's C library, CPU and NVIDIA kernel module. */
#pragma once

#include "probe/needs.h"

void host_check(const struct needs *needs, struct host_findings *host);
/* Those of `flags`, separated by spaces, that the CPU lacks; "" if it has them all. */
const char *host_missing_cpu_flags(const char *flags);
/* "" if the module is not loaded. */
const char *host_module_version(void);
/* These count what the whole node has, whatever this job may use. 0 if that is unknown. */
int host_core_count(void);
int host_module_gpu_count(void);
int host_pci_gpu_count(void);
