#include "tables/nvidia.h"

/* The first row that matches counts. */
static const struct nvidia_component components[] = {
    { NVIDIA_RUNTIME, "nvidia-cuda-runtime", "cuda cudatoolkit cuda-cudart", "libcudart", true,
      false },
    { NVIDIA_CUDNN, "nvidia-cudnn", "cudnn libcudnn", "libcudnn", true, true },
    { NVIDIA_LIBRARY, "nvidia-cublas", "libcublas*", "libcublas", true, true },
    { NVIDIA_LIBRARY, "nvidia-curand", "libcurand*", "libcurand", true, true },
    { NVIDIA_LIBRARY, "nvidia-cusolver", "libcusolver*", "libcusolver", true, true },
    /* Only products of matrices with 2:4 sparsity use cuSPARSELt. */
    { NVIDIA_LIBRARY, "nvidia-cusparselt", "libcusparselt*", "libcusparseLt", true, false },
    { NVIDIA_LIBRARY, "nvidia-cusparse", "libcusparse*", "libcusparse", true, true },
    /* Some releases of cuFFT keep their kernels where they cannot be counted. */
    { NVIDIA_LIBRARY, "nvidia-cufft", "libcufft*", "libcufft", true, false },
    { NVIDIA_LIBRARY, "nvidia-cufile nvidia-cuda-cupti nvidia-nvtx nvidia-npp nvidia-nvjpeg",
      "libcufile* cupti libnpp* libnvjpeg* libcudnn-*",
      "libcufile libcupti libnpp libnvblas libnvjpeg libnvperf libnvToolsExt", true, false },
    { NVIDIA_COMPILER,
      "nvidia-cuda-nvcc nvidia-cuda-nvrtc nvidia-cuda-cccl nvidia-cuda-crt nvidia-nvjitlink "
      "nvidia-nvvm",
      "libnvjitlink* libnvvm* libnvfatbin* libnvptxcompiler*", "libnvJitLink libnvrtc libnvvm",
      true, false },
    /* These are the toolkit's other conda packages, without cuda-python and cuda-core. */
    { NVIDIA_LIBRARY, "", "cuda-c[cru]* cuda-com* cuda-[dn]* cuda-toolkit cuda[0-9]* cudatoolkit*",
      "", true, false },
    { NVIDIA_LIBRARY, "", "cuda-[glorstv]*", "", false, false },
    /* A site's toolkit does not have these. */
    { NVIDIA_LIBRARY, "nvidia-nccl nvidia-nvshmem", "nccl libnvshmem*",
      "libnccl libnvshmem libcutensor libnvinfer", false, false },
    { NVIDIA_DRIVER, "", "", "libcuda.so libnvidia- libnvcuvid.so", false, false },
};

/* Returns true if `name` matches one of the words in `patterns`, followed by `suffix`. */
static bool matches(const char *name, const char *patterns, const char *suffix)
{
    for (size_t length = 0; *patterns; patterns += length + (patterns[length] == ' ')) {
        char pattern[64];
        length = strcspn(patterns, " ");
        snprintf(pattern, sizeof(pattern), "%.*s%s", (int)length, patterns, suffix);
        if (text_matches(name, pattern))
            return true;
    }
    return false;
}

const struct nvidia_component *nvidia_component_of(const char *package, bool is_on_pypi)
{
    for (const struct nvidia_component *row = components; row < components + COUNT_OF(components);
         row++) {
        if (is_on_pypi ? matches(package, row->wheels, "") ||
                             matches(package, row->wheels, "-cu[0-9][0-9]")
                       : matches(package, row->conda, ""))
            return row;
    }
    return NULL;
}

const struct nvidia_component *nvidia_component_of_library(const char *name)
{
    if (!text_ends(name, ".so") && !text_matches(name, "*.so.[0-9]*"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(components); i++) {
        if (matches(name, components[i].libraries, "*"))
            return &components[i];
    }
    return NULL;
}

bool library_is_gpu(const char *name)
{
    const struct nvidia_component *component = nvidia_component_of_library(name);
    return component && component->role != NVIDIA_DRIVER;
}

bool library_is_driver(const char *name)
{
    const struct nvidia_component *component = nvidia_component_of_library(name);
    return component && component->role == NVIDIA_DRIVER;
}
