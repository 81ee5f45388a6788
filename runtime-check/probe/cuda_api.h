/* The part of the CUDA Driver API that the probe uses, so that building needs no CUDA. All of it
 * dates from CUDA 7.0 or earlier. */
#pragma once

#include <stddef.h>

enum cu_result {
    CU_SUCCESS = 0,
    CU_OUT_OF_MEMORY = 2,
    CU_STUB_LIBRARY = 34,
    CU_DEVICE_UNAVAILABLE = 46,
    CU_NO_DEVICE = 100,
    CU_INVALID_DEVICE = 101,
    CU_JIT_COMPILER_NOT_FOUND = 221,
    CU_JIT_COMPILATION_DISABLED = 223,
    CU_SYSTEM_NOT_READY = 802,
    CU_SYSTEM_DRIVER_MISMATCH = 803,
    CU_COMPAT_NOT_SUPPORTED_ON_DEVICE = 804,
};

enum {
    CU_ATTRIBUTE_COMPUTE_MODE = 20,
    CU_ATTRIBUTE_MAJOR = 75,
    CU_ATTRIBUTE_MINOR = 76,
    CU_MODE_PROHIBITED = 2,
    CU_MODE_EXCLUSIVE_PROCESS = 3,
    CU_JIT_ERROR_LOG = 5,
    CU_JIT_ERROR_LOG_SIZE = 6,
};

typedef unsigned long long cu_address;

/* X(field, symbol, parameters) */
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

struct cuda {
// NOLINTNEXTLINE(bugprone-macro-parentheses): this is a declarator
#define DECLARE(field, symbol, parameters) int(*field) parameters;
    CUDA_FUNCTIONS(DECLARE)
#undef DECLARE
};
