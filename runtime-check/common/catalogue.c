/* Copied from the "needs" of real bundles' manifests; `make test-real` compares them. */
#include "common/catalogue.h"

#define CODE(rows) rows, sizeof(rows) / sizeof((rows)[0])

/* One row for each distinct set of targets, named after the first library that has it. */
static const struct gpu_code tf_1_12[] = {
    { "TensorFlow", "35 37 52 60 61 70", "35 37 52 60 61 70", "6.0" },
};

static const struct gpu_code tf_1_13[] = {
    { "cuBLAS", "30 35 50 60 61 70 75", "70", "6.3" },
    { "cuRAND", "30 35 50 60 61 70 75", "75", "6.3" },
    { "cuSOLVER", "30 35 50 60 61 70 75", "70 75", "6.3" },
    { "TensorFlow", "35 37 52 60 61 70", "35 37 52 60 61 70", "6.3" },
};

static const struct gpu_code tf_2_12[] = {
    { "cuBLAS", "35 50 60 61 70 75 80 86 90", "90", "7.8" },
    { "cuDNN", "35 50 60 61 70 75 80 86 90", "70", "7.8" },
    { "cuRAND", "35 50 60 70 75 80 86 89 90", "90", "7.8" },
    { "cuSOLVER", "35 50 60 61 70 75 80 86 89 90", "80 86 90", "7.8" },
    { "cuSPARSE", "35 37 50 52 60 61 70 75 80 86 89 90", "80 90", "7.8" },
    { "TensorFlow", "35 50 60 70 75 80", "80", "7.8" },
};

const struct catalogue_entry catalogue[] = {
    /* Only its wheel was read: NVIDIA's CUDA 9.0 and cuDNN 7.3 libraries never were. */
    { "tf-1.12-cuda9", "2.17", true, { "9.0", 7, CODE(tf_1_12), false } },
    { "tf-1.13-cuda10", "2.17", true, { "10.0", 7, CODE(tf_1_13), true } },
    { "tf-2.12-cuda11.8", "2.17", true, { "11.8", 8, CODE(tf_2_12), true } },
    { 0 },
};
