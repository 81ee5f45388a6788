/* This examines the node's C library, CPU and NVIDIA kernel module. */
#pragma once

#include "probe/needs.h"

void host_check(const struct needs *needs, struct host_findings *host);
/* Returns those of `flags` that the CPU lacks, separated by spaces. */
const char *host_missing_cpu_flags(const char *flags);
/* Returns "" if the module is not loaded. */
const char *host_module_version(void);
/* These count what the whole node has, whatever this job may use. They return 0 if unknown. */
int host_core_count(void);
int host_module_gpu_count(void);
int host_pci_gpu_count(void);
bool host_has_only_amd_gpus(void);
