/* This declares what the probe uses of the CUDA Driver API, so that building needs no CUDA.
 * tests/real/api_check.cpp compares it with NVIDIA's header. */
#pragma once

#include <stddef.h>

#include "probe/binding.h"

enum cu_result {
    CU_SUCCESS = 0,
    CU_OUT_OF_MEMORY = 2,
    CU_STUB_LIBRARY = 34,
    CU_DEVICE_UNAVAILABLE = 46,
    CU_NO_DEVICE = 100,
    CU_INVALID_DEVICE = 101,
    CU_DEVICE_NOT_LICENSED = 102,
    CU_JIT_COMPILER_NOT_FOUND = 221,
    CU_JIT_COMPILATION_DISABLED = 223,
    CU_OPERATING_SYSTEM = 304,
    CU_SYSTEM_NOT_READY = 802,
    CU_SYSTEM_DRIVER_MISMATCH = 803,
    CU_COMPAT_NOT_SUPPORTED_ON_DEVICE = 804,
    CU_MPS_CONNECTION_FAILED = 805,
    CU_MPS_RPC_FAILURE = 806,
    CU_MPS_SERVER_NOT_READY = 807,
    CU_MPS_MAX_CLIENTS_REACHED = 808,
    CU_MPS_MAX_CONNECTIONS_REACHED = 809,
    CU_UNKNOWN = 999,
};

enum {
    CU_ATTRIBUTE_COMPUTE_MODE = 20,
    CU_ATTRIBUTE_MAJOR = 75,
    CU_ATTRIBUTE_MINOR = 76,
    CU_ATTRIBUTE_HOST_PAGE_TABLES = 100,
    CU_MODE_DEFAULT = 0,
    CU_MODE_PROHIBITED = 2,
    CU_JIT_ERROR_LOG = 5,
    CU_JIT_ERROR_LOG_SIZE = 6,
};

typedef unsigned long long cu_address;

/* Every driver since CUDA 7.0 has these. */
#define CUDA_FUNCTIONS(X)                                                                          \
    X(init, cuInit, (unsigned))                                                                    \
    X(version, cuDriverGetVersion, (int *))                                                        \
    X(error_name, cuGetErrorName, (int, const char **))                                            \
    X(device_count, cuDeviceGetCount, (int *))                                                     \
    X(device, cuDeviceGet, (int *, int))                                                           \
    X(device_name, cuDeviceGetName, (char *, int, int))                                            \
    X(attribute, cuDeviceGetAttribute, (int *, int, int))                                          \
    X(bus_id, cuDeviceGetPCIBusId, (char *, int, int))                                             \
    X(total_memory, cuDeviceTotalMem_v2, (size_t *, int))                                          \
    X(retain_context, cuDevicePrimaryCtxRetain, (void **, int))                                    \
    X(release_context, cuDevicePrimaryCtxRelease, (int))                                           \
    X(set_context, cuCtxSetCurrent, (void *))                                                      \
    X(synchronize, cuCtxSynchronize, (void))                                                       \
    X(memory_info, cuMemGetInfo_v2, (size_t *, size_t *))                                          \
    X(allocate, cuMemAlloc_v2, (cu_address *, size_t))                                             \
    X(release, cuMemFree_v2, (cu_address))                                                         \
    X(upload, cuMemcpyHtoD_v2, (cu_address, const void *, size_t))                                 \
    X(download, cuMemcpyDtoH_v2, (void *, cu_address, size_t))                                     \
    X(load_module, cuModuleLoadDataEx, (void **, const void *, unsigned, int *, void **))          \
    X(unload_module, cuModuleUnload, (void *))                                                     \
    X(find_function, cuModuleGetFunction, (void **, void *, const char *))                         \
    X(launch, cuLaunchKernel,                                                                      \
      (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,       \
       void **, void **))

/* CUDA 9.2 and 11.4 brought these. Only the second tells a MIG device from its card. */
#define CUDA_OPTIONAL_FUNCTIONS(X)                                                                 \
    X(card_uuid, cuDeviceGetUuid, (void *, int))                                                   \
    X(device_uuid, cuDeviceGetUuid_v2, (void *, int))

enum {
    CU_UUID_BYTES = 16
};

struct cuda {
    CUDA_FUNCTIONS(BINDING_FIELD)
    CUDA_OPTIONAL_FUNCTIONS(BINDING_FIELD)
};
