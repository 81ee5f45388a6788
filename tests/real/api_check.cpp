// Compiles only if the probe's constants and prototypes agree with NVIDIA's headers.
#include <type_traits>

#include <cublas_v2.h>
#include <cuda.h>
#include <cudnn.h>
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

// cuda.h turns this name into its _v2 form, which old drivers lack. The prototypes are the same.
#undef cuDeviceGetUuid
#undef cuDevicePrimaryCtxRelease
decltype(cuDevicePrimaryCtxRelease_v2) cuDevicePrimaryCtxRelease;

namespace probe
{
#include "probe/cuda_api.h"
#include "probe/library_api.h"
#include "probe/nvml_api.h"
} // namespace probe

// The probe says int for an enum, and void for whatever it does not look into.
template <class Ours, class Theirs> constexpr bool alike()
{
    using A = std::remove_cv_t<Ours>;
    using B = std::remove_cv_t<Theirs>;
    if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>)
        return alike<std::remove_pointer_t<A>, std::remove_pointer_t<B>>();
    else if constexpr (std::is_void_v<A>)
        return std::is_void_v<B> || std::is_class_v<B>;
    else if constexpr (std::is_enum_v<B>)
        return std::is_same_v<A, int> && sizeof(B) == sizeof(int);
    else if constexpr (std::is_class_v<A> && std::is_class_v<B>)
        return sizeof(A) == sizeof(B);
    else
        return std::is_same_v<A, B>;
}

template <class R, class... Ours, class S, class... Theirs>
constexpr bool agree(R (*)(Ours...), S (*)(Theirs...))
{
    return alike<R, S>() && (alike<Ours, Theirs>() && ...);
}

using probe::cu_address;
using probe::nvml_process;
#define CHECK(field, symbol, parameters)                                                           \
    static_assert(agree((int(*) parameters) nullptr, (decltype(&symbol))nullptr), #symbol);
CUDA_FUNCTIONS(CHECK)
CUDA_OPTIONAL_FUNCTIONS(CHECK)
BLAS_FUNCTIONS(CHECK)
DNN_FUNCTIONS(CHECK)
NVML_FUNCTIONS(CHECK)
static_assert(!agree((int (*)(int *, int)) nullptr, (decltype(&cuDeviceTotalMem_v2))nullptr),
              "the check must be able to fail");

#define SAME(ours, theirs) static_assert((long)probe::ours == (long)(theirs), #ours);
SAME(CU_ATTRIBUTE_HOST_PAGE_TABLES,
     CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES)
SAME(CU_SUCCESS, CUDA_SUCCESS)
SAME(CU_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY)
SAME(CU_DEVICE_NOT_LICENSED, CUDA_ERROR_DEVICE_NOT_LICENSED)
SAME(CU_MPS_CONNECTION_FAILED, CUDA_ERROR_MPS_CONNECTION_FAILED)
SAME(CU_MPS_RPC_FAILURE, CUDA_ERROR_MPS_RPC_FAILURE)
SAME(CU_MPS_SERVER_NOT_READY, CUDA_ERROR_MPS_SERVER_NOT_READY)
SAME(CU_MPS_MAX_CLIENTS_REACHED, CUDA_ERROR_MPS_MAX_CLIENTS_REACHED)
SAME(CU_MPS_MAX_CONNECTIONS_REACHED, CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED)
SAME(CU_STUB_LIBRARY, CUDA_ERROR_STUB_LIBRARY)
SAME(CU_DEVICE_UNAVAILABLE, CUDA_ERROR_DEVICE_UNAVAILABLE)
SAME(CU_NO_DEVICE, CUDA_ERROR_NO_DEVICE)
SAME(CU_INVALID_DEVICE, CUDA_ERROR_INVALID_DEVICE)
SAME(CU_JIT_COMPILER_NOT_FOUND, CUDA_ERROR_JIT_COMPILER_NOT_FOUND)
SAME(CU_JIT_COMPILATION_DISABLED, CUDA_ERROR_JIT_COMPILATION_DISABLED)
SAME(CU_OPERATING_SYSTEM, CUDA_ERROR_OPERATING_SYSTEM)
SAME(CU_SYSTEM_NOT_READY, CUDA_ERROR_SYSTEM_NOT_READY)
SAME(CU_SYSTEM_DRIVER_MISMATCH, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)
SAME(CU_COMPAT_NOT_SUPPORTED_ON_DEVICE, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE)
SAME(CU_UNKNOWN, CUDA_ERROR_UNKNOWN)
SAME(CU_ATTRIBUTE_COMPUTE_MODE, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)
SAME(CU_ATTRIBUTE_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
SAME(CU_ATTRIBUTE_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
SAME(CU_MODE_DEFAULT, CU_COMPUTEMODE_DEFAULT)
SAME(CU_MODE_PROHIBITED, CU_COMPUTEMODE_PROHIBITED)
SAME(CU_JIT_ERROR_LOG, CU_JIT_ERROR_LOG_BUFFER)
SAME(CU_JIT_ERROR_LOG_SIZE, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
SAME(CU_UUID_BYTES, sizeof(CUuuid))
SAME(LIBRARY_OK, CUBLAS_STATUS_SUCCESS)
SAME(LIBRARY_OK, CUDNN_STATUS_SUCCESS)
SAME(BLAS_PLAIN, CUBLAS_OP_N)
SAME(DNN_NCHW, CUDNN_TENSOR_NCHW)
SAME(DNN_FLOAT, CUDNN_DATA_FLOAT)
SAME(DNN_CROSS_CORRELATION, CUDNN_CROSS_CORRELATION)
SAME(DNN_IMPLICIT_GEMM, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM)
SAME(NVML_OK, NVML_SUCCESS)
static_assert(offsetof(nvml_process, memory_bytes) ==
              offsetof(nvmlProcessInfo_v1_t, usedGpuMemory));
