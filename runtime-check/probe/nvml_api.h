/* The part of NVML that the probe uses. tests/real/api_check.cpp compares it with NVIDIA's header.
 */
#pragma once

#include "probe/binding.h"

enum {
    NVML_OK = 0
};

/* The record of the call without a suffix. The later ones changed size under one name. */
struct nvml_process {
    unsigned pid;
    unsigned long long memory_bytes;
};

#define NVML_FUNCTIONS(X)                                                                          \
    X(init, nvmlInit_v2, (void))                                                                   \
    X(find_device, nvmlDeviceGetHandleByPciBusId_v2, (const char *, void **))                      \
    X(index, nvmlDeviceGetIndex, (void *, unsigned *))                                             \
    X(uuid, nvmlDeviceGetUUID, (void *, char *, unsigned))                                         \
    X(processes, nvmlDeviceGetComputeRunningProcesses,                                             \
      (void *, unsigned *, struct nvml_process *))                                                 \
    X(process_name, nvmlSystemGetProcessName, (unsigned, char *, unsigned))

struct nvml {
    NVML_FUNCTIONS(BINDING_FIELD)
};
