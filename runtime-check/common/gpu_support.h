/* Whether a stack has code for a GPU. tfbundle uses this module too. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The targets in one library's fatbins, separated by spaces: "35 70 90a". */
struct gpu_code {
    const char *file; /* for messages */
    const char *sass, *ptx;
    const char *ptx_isa; /* the newest; "" without PTX */
};

struct gpu_stack {
    const char *cuda; /* or NULL */
    int cudnn;        /* its major version, or 0 */
    const struct gpu_code *code;
    size_t code_count;
    bool measured;       /* `code` covers every library that matters */
    const char *driver;  /* the oldest for its CUDA; NULL means that of the release */
    bool cublas_patched; /* CUDA 9.0's cuBLAS has NVIDIA's fourth patch */
};

/* From best to worst. */
enum gpu_support {
    SUPPORT_NATIVE,
    SUPPORT_UNMEASURED,
    SUPPORT_JIT,
    SUPPORT_NOT_PROMISED, /* through the JIT, with a cuDNN that is older than the GPU */
    SUPPORT_PTX_TOO_NEW,  /* only through PTX, which this driver cannot read */
    SUPPORT_NO_CODE,
    SUPPORT_NEEDS_PATCH, /* CUDA 9.0's unpatched cuBLAS, on Turing */
    SUPPORT_WRONG_NUMBERS,
};

/* `driver_level` may be 0 for any driver. `*worst` gets the library that decided, or NULL. */
enum gpu_support gpu_support_of(const struct gpu_stack *stack, int capability, int driver_level,
                                const struct gpu_code **worst);
/* "native", "jit", "unsupported" or "not measured". */
const char *gpu_support_name(enum gpu_support support);
