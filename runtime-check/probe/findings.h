/* Child processes fill in the findings through shared memory, so they hold no pointers. */
#pragma once

#include <stdint.h>

#include "common/gpu_support.h"

/* These are the probe's exit statuses. They are released, and never change. */
enum verdict {
    VERDICT_PASS = 0,
    VERDICT_NO_DRIVER = 10,
    VERDICT_DRIVER_TOO_OLD = 11,
    VERDICT_NO_GPU = 12,
    VERDICT_BUSY = 13,
    VERDICT_UNSUPPORTED = 14,
    VERDICT_KERNEL_FAILED = 15,
    VERDICT_DRIVER_BROKEN = 16,
    VERDICT_LIBRARIES_FAILED = 17,
    VERDICT_HOST_TOO_OLD = 18,
    VERDICT_SLOW_NETWORK = 19,
};

/* Each GPU goes through these stages in order. */
enum gpu_stage {
    STAGE_DEVICE,
    STAGE_KERNEL,
    STAGE_LIBRARIES,
    STAGE_FRAMEWORK
};

enum {
    GPU_LIMIT = 64,
    LIBRARY_LIMIT = 64,
    HOLDER_LIMIT = 8,
    TEXT_BYTES = 4096,
    NAME_BYTES = 128
};

#define WAIT_FOR_GPU "Wait, or use another GPU."
#define ASK_ADMINISTRATORS "Try another node, and show this message to the administrators."

struct outcome {
    enum verdict verdict;
    char problem[TEXT_BYTES], remedy[TEXT_BYTES];
};

struct host_findings {
    char glibc[NAME_BYTES];
    long page_bytes;
    struct outcome outcome;
};

struct driver_findings {
    char path[TEXT_BYTES];           /* It is empty if no library was loaded. */
    char version[NAME_BYTES];        /* It comes from the file's name, and may be empty. */
    char module_version[NAME_BYTES]; /* It is empty if the kernel module is not loaded. */
    int level;                       /* It supports this CUDA. 0 means unknown. */
    bool minor_compatible; /* It is older than the bundle's CUDA, within one major version. */
    struct outcome outcome;
};

struct holder {
    unsigned pid;
    uint64_t memory_bytes; /* It is 0 if unknown. */
    char name[NAME_BYTES], user[NAME_BYTES];
};

struct gpu_findings {
    char name[NAME_BYTES], bus_id[NAME_BYTES], uuid[NAME_BYTES];
    bool uuid_is_cudas; /* Otherwise it is NVML's, which names a MIG device's whole card. */
    int smi_index;      /* It is -1 if unknown. */
    int capability, compute_mode;
    uint64_t memory_bytes;
    uint64_t free_bytes;
    bool is_coherent; /* It shares page tables with the CPU, as a GH200 and a GB200 do. */
    bool holders_known;
    unsigned holder_count; /* It may exceed HOLDER_LIMIT. */
    struct holder holders[HOLDER_LIMIT];
    enum gpu_support support;
    bool granted;     /* The scheduler gave it to this job, or there is no job. */
    bool used_by_job; /* It has holders, and all belong to the probe's own job. */

    bool baseline_passed, bundle_isa_passed, sgemm_passed, convolution_passed;
    char framework[NAME_BYTES]; /* The framework said this when it passed. */
    bool passed;                /* It passed every stage that was asked for. */
    enum gpu_stage stage;       /* This stage was begun last. */
    struct outcome outcome;
};

struct library_findings {
    char path[TEXT_BYTES]; /* It is empty unless the library was loaded. */
};

struct network_findings {
    char fabric[NAME_BYTES];      /* This is the node's fast network, or empty. */
    char used[NAME_BYTES];        /* This is NCCL's name for what it chose, or empty. */
    char unknown[TEXT_BYTES];     /* If NCCL was asked and named none, this says why. */
    char verbs_fault[TEXT_BYTES]; /* Unless it is empty, libibverbs did not load. */
    struct outcome outcome;
};

struct findings {
    struct host_findings host;
    struct driver_findings driver;
    struct network_findings network;
    struct outcome environment; /* This fault was found without a GPU. */
    bool needs_every_gpu;       /* One granted GPU that fails makes the verdict a no. */
    int gpu_count;
    struct gpu_findings gpus[GPU_LIMIT];
    struct library_findings libraries[LIBRARY_LIMIT]; /* They are in the order of the needs. */
};

/* Records a failure, and returns false. */
bool outcome_fail(struct outcome *outcome, enum verdict verdict, const char *remedy,
                  const char *problem, ...) __attribute__((format(printf, 4, 5)));
/* Does the same for the driver's "out of memory". */
bool outcome_full(struct outcome *outcome);
/* Returns a pass if the host and enough GPUs passed, and otherwise the earliest failure. */
const struct outcome *findings_outcome(const struct findings *findings);
