/* This declares what the probe uses of NVML. tests/real/api_check.cpp compares it with NVIDIA's
 * header. */
#pragma once

#include "probe/binding.h"

enum {
    NVML_OK = 0
};

/* The call without a suffix fills this record. Later calls changed theirs under one name. */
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
