/* What the probe learns. Child processes fill it in through shared memory, so it holds no pointers.
 */
#pragma once

#include <stdint.h>

#include "common/gpu_support.h"

/* The probe's exit statuses. They are released, and never change. */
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
};

/* The stages that each GPU goes through, in order. */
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
    struct outcome outcome;
};

struct driver_findings {
    char path[TEXT_BYTES];           /* empty if no library was loaded */
    char version[NAME_BYTES];        /* from the file's name; may be empty */
    char module_version[NAME_BYTES]; /* empty if the kernel module is not loaded */
    int level;                       /* the CUDA that it supports; 0 if unknown */
    bool minor_compatible; /* older than the bundle's CUDA, but of the same major version */
    struct outcome outcome;
};

struct holder {
    unsigned pid;
    uint64_t memory_bytes; /* 0 if unknown */
    char name[NAME_BYTES], user[NAME_BYTES];
};

struct gpu_findings {
    char name[NAME_BYTES], bus_id[NAME_BYTES], uuid[NAME_BYTES];
    bool uuid_is_cudas; /* and not only NVML's, which names the whole card of a MIG device */
    int smi_index;      /* -1 if unknown */
    int capability, compute_mode;
    uint64_t memory_bytes;
    uint64_t free_bytes; /* when it was last measured */
    bool holders_known;
    unsigned holder_count; /* may exceed HOLDER_LIMIT */
    struct holder holders[HOLDER_LIMIT];
    enum gpu_support support;
    bool granted;     /* by the scheduler; true outside a job */
    bool used_by_job; /* it has holders, and all belong to the probe's own job */

    bool baseline_passed, bundle_isa_passed, sgemm_passed, convolution_passed;
    char framework[NAME_BYTES]; /* what the framework said, if it passed */
    bool passed;                /* every stage that was asked for */
    enum gpu_stage stage;       /* the last one begun */
    struct outcome outcome;
};

struct library_findings {
    char path[TEXT_BYTES]; /* empty unless it was loaded */
};

struct findings {
    struct host_findings host;
    struct driver_findings driver;
    struct outcome environment; /* a fault that was found without a GPU */
    bool needs_every_gpu;       /* one granted GPU that fails makes the verdict a no */
    int gpu_count;
    struct gpu_findings gpus[GPU_LIMIT];
    struct library_findings libraries[LIBRARY_LIMIT]; /* in the order of the bundle's needs */
};

/* Records a failure, and returns false. */
bool outcome_fail(struct outcome *outcome, enum verdict verdict, const char *remedy,
                  const char *problem, ...) __attribute__((format(printf, 4, 5)));
/* Likewise, for the driver's "out of memory". */
bool outcome_full(struct outcome *outcome);
/* What the probe exits with: a pass if the host and enough GPUs passed, else the earliest
 * failure. */
const struct outcome *findings_outcome(const struct findings *findings);
