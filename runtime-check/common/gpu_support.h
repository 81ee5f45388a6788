/* This judges whether a stack has code for a GPU. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* One library's targets are separated by spaces, as in "35 70 90a". */
struct gpu_code {
    const char *file;
    const char *sass, *ptx;
    const char *ptx_isa; /* It is the newest, or "" without PTX. */
};

struct gpu_stack {
    const char *cuda; /* It may be NULL. */
    int cudnn;        /* It is the major version, or 0. */
    const struct gpu_code *code;
    size_t code_count;
    bool measured;       /* `code` covers every library that matters. */
    const char *driver;  /* Unless NULL, it replaces the release's oldest driver. */
    bool cublas_patched; /* CUDA 9.0's cuBLAS has NVIDIA's fourth patch. */
    bool cufft_replaced; /* CUDA 11.7's cuFFT has given way to a later one. */
    bool lacks_ptx;      /* Though it was not measured, its framework is known to hold no PTX. */
};

/* These go from best to worst. */
enum gpu_support {
    SUPPORT_NATIVE,
    SUPPORT_UNMEASURED,
    SUPPORT_JIT,
    SUPPORT_NO_FFT,       /* CUDA 11.7's cuFFT fails on Ada, and the rest has code for it. */
    SUPPORT_NOT_PROMISED, /* It needs the JIT, and its cuDNN is older than the GPU. */
    SUPPORT_PTX_TOO_NEW,  /* It has only PTX, which this driver cannot read. */
    SUPPORT_NO_CODE,
    SUPPORT_NEEDS_PATCH, /* CUDA 9.0's unpatched cuBLAS fails on Turing. */
    SUPPORT_WRONG_NUMBERS,
};

/* Returns true if the code runs on this GPU, with a driver that is new enough. */
bool gpu_code_runs_on(const struct gpu_code *code, int capability);
/* `driver_level` may be 0 for any driver. `*worst` gets the library that decided, or NULL. */
enum gpu_support gpu_support_of(const struct gpu_stack *stack, int capability, int driver_level,
                                const struct gpu_code **worst);
/* Returns "native", "jit", "no FFT", "unsupported" or "not measured". */
const char *gpu_support_name(enum gpu_support support);
