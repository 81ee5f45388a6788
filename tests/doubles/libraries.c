/* These doubles of cuBLAS and cuDNN compute on the driver double's memory, from the arguments alone
 * and by the libraries' documented layouts, so a wrong call gives a wrong result. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "export.h"
#include "node.h"

enum {
    BAD_PARAMETER = 3,
    /* On a nearly full GPU, creating a handle gives CUBLAS_STATUS_ALLOC_FAILED (cublas_api.h) or
     * CUDNN_STATUS_INTERNAL_ERROR (tensorflow/tensorflow#24496). The size is made up. */
    BLAS_NO_MEMORY = 3,
    DNN_NO_MEMORY = 4,
    HANDLE_BYTES = 500 << 20
};

/* NVIDIA orders the dimensions as images or filters, channels, height and width. */
struct shape {
    int n, c, h, w;
};

static float *floats_at(const void *address, int count)
{
    return cuDoubleMemory((uintptr_t)address, (size_t)count * sizeof(float));
}

static int create(const char *function, void **handle)
{
    *handle = calloc(1, sizeof(struct shape));
    return node_fault(function, -1);
}

API(cublasCreate_v2, void **handle)
{
    return cuDoubleFreeMemory() < HANDLE_BYTES ? BLAS_NO_MEMORY : create(__func__, handle);
}

API(cublasSgemm_v2, void *handle, int turn_a, int turn_b, int m, int n, int k, const float *alpha,
    const float *device_a, int a_step, const float *device_b, int b_step, const float *beta,
    float *device_c, int c_step)
{
    const float *a = floats_at(device_a, a_step * k), *b = floats_at(device_b, b_step * n);
    float *c = floats_at(device_c, c_step * n);
    int fault = node_fault(__func__, -1);
    if (!handle || turn_a || turn_b || a_step < m || b_step < k || c_step < m || !a || !b || !c)
        return BAD_PARAMETER;
    for (int column = 0; !fault && column < n; column++) {
        for (int row = 0; row < m; row++) {
            float sum = 0;
            for (int i = 0; i < k; i++)
                sum += a[row + i * a_step] * b[i + column * b_step];
            c[row + column * c_step] = *alpha * sum + *beta * c[row + column * c_step];
        }
    }
    return fault > 0 ? fault : 0;
}

API(cudnnCreate, void **handle)
{
    return cuDoubleFreeMemory() < HANDLE_BYTES ? DNN_NO_MEMORY : create(__func__, handle);
}

__attribute__((visibility("default"))) size_t cudnnGetVersion(void);
size_t cudnnGetVersion(void)
{
    const char *version = getenv("DOUBLE_CUDNN");
    return version ? strtoul(version, NULL, 10) : 0;
}

API(cudnnCreateTensorDescriptor, void **descriptor)
{
    return create(__func__, descriptor);
}

API(cudnnCreateFilterDescriptor, void **descriptor)
{
    return create(__func__, descriptor);
}

/* This opens a part, and aborts if anything failed to load meanwhile. The real cuDNN 8.6 does the
 * same in tests/real/test_tf_2_12.py. */
API(cudnnCreateConvolutionDescriptor, void **descriptor)
{
    const char *problem = dlopen("libcudnn_cnn_infer.so.8", RTLD_NOW) ? dlerror() : NULL;
    if (problem) {
        fprintf(stderr, "Could not load library libcudnn_cnn_infer.so.8. Error: %s\n", problem);
        abort();
    }
    return create(__func__, descriptor);
}

API(cudnnSetTensor4dDescriptor, struct shape *tensor, int layout, int type, int n, int c, int h,
    int w)
{
    *tensor = (struct shape){ n, c, h, w };
    return layout || type ? BAD_PARAMETER : 0;
}

API(cudnnSetFilter4dDescriptor, struct shape *filter, int type, int layout, int k, int c, int h,
    int w)
{
    return cudnnSetTensor4dDescriptor(filter, layout, type, k, c, h, w);
}

/* The double does only cross-correlation, without padding, stride or dilation. */
API(cudnnSetConvolution2dDescriptor, void *descriptor, int pad_h, int pad_w, int step_h, int step_w,
    int gap_h, int gap_w, int mode, int type)
{
    bool plain = !pad_h && !pad_w && step_h * step_w * gap_h * gap_w == 1 && mode == 1 && !type;
    return descriptor && plain ? 0 : BAD_PARAMETER;
}

static float correlate(const float *x, const struct shape *image, const float *w,
                       const struct shape *filter)
{
    float sum = 0;
    for (int c = 0; c < filter->c; c++) {
        for (int r = 0; r < filter->h; r++) {
            for (int s = 0; s < filter->w; s++)
                sum += x[(c * image->h + r) * image->w + s] * *w++;
        }
    }
    return sum;
}

API(cudnnConvolutionForward, void *handle, const float *alpha, const struct shape *image,
    const void *device_x, const struct shape *filter, const void *device_w, void *convolution,
    int algorithm, void *workspace, size_t workspace_size, const float *beta,
    const struct shape *out, void *device_y)
{
    int weights = filter->c * filter->h * filter->w, fault = node_fault(__func__, -1);
    const float *x = floats_at(device_x, image->c * image->h * image->w),
                *w = floats_at(device_w, filter->n * weights);
    float *y = floats_at(device_y, out->c * out->h * out->w);
    if (!handle || !convolution || algorithm || workspace || workspace_size || !x || !w || !y ||
        image->n * out->n != 1 || image->c != filter->c || out->c != filter->n ||
        out->h != image->h - filter->h + 1 || out->w != image->w - filter->w + 1)
        return BAD_PARAMETER;
    for (int k = 0; fault != FAULT_IDLE && k < out->c; k++, w += weights) {
        for (int p = 0; p < out->h; p++) {
            for (int q = 0; q < out->w; q++, y++)
                *y = *alpha * correlate(&x[p * image->w + q], image, w, filter) + *beta * *y;
        }
    }
    if (fault == FAULT_FLIP)
        y[-1] += 1;
    return fault > 0 ? fault : 0;
}
