/* This declares what the probe uses of cuBLAS and cuDNN. tests/real/api_check.cpp compares it with
 * NVIDIA's headers. */
#pragma once

#include "probe/binding.h"

enum {
    LIBRARY_OK = 0,
    BLAS_PLAIN = 0, /* The matrix is not transposed. */
    DNN_NCHW = 0,
    DNN_FLOAT = 0,
    DNN_CROSS_CORRELATION = 1,
    DNN_IMPLICIT_GEMM = 0, /* This algorithm needs no workspace. */
};

#define BLAS_FUNCTIONS(X)                                                                          \
    X(create, cublasCreate_v2, (void **))                                                          \
    X(sgemm, cublasSgemm_v2,                                                                       \
      (void *, int, int, int, int, int, const float *, const float *, int, const float *, int,     \
       const float *, float *, int))

/* cuDNN 5 lacks the last parameter of set_convolution, and does not see it. */
#define DNN_FUNCTIONS(X)                                                                           \
    X(create, cudnnCreate, (void **))                                                              \
    X(create_tensor, cudnnCreateTensorDescriptor, (void **))                                       \
    X(set_tensor, cudnnSetTensor4dDescriptor, (void *, int, int, int, int, int, int))              \
    X(create_filter, cudnnCreateFilterDescriptor, (void **))                                       \
    X(set_filter, cudnnSetFilter4dDescriptor, (void *, int, int, int, int, int, int))              \
    X(create_convolution, cudnnCreateConvolutionDescriptor, (void **))                             \
    X(set_convolution, cudnnSetConvolution2dDescriptor,                                            \
      (void *, int, int, int, int, int, int, int, int))                                            \
    X(convolve, cudnnConvolutionForward,                                                           \
      (void *, const void *, void *, const void *, void *, const void *, void *, int, void *,      \
       size_t, const void *, void *, void *))

struct blas {
    BLAS_FUNCTIONS(BINDING_FIELD)
};

struct dnn {
    DNN_FUNCTIONS(BINDING_FIELD)
};
