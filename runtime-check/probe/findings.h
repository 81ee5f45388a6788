/* What the probe learns. Child processes fill it in through shared memory, so it holds no pointers.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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
};

enum {
    GPU_LIMIT = 64,
    TEXT_BYTES = 2048,
    NAME_BYTES = 128
};

struct outcome {
    enum verdict verdict;
    char problem[TEXT_BYTES], remedy[TEXT_BYTES];
};

struct driver_findings {
    char path[TEXT_BYTES];    /* empty if no library was loaded */
    char version[NAME_BYTES]; /* from the file's name; may be empty */
    int cuda;                 /* 1000 * major + 10 * minor; 0 if unknown */
    bool minor_compatible;    /* older than the bundle's CUDA, but of the same major version */
    struct outcome outcome;
};

struct gpu_findings {
    char name[NAME_BYTES], bus_id[NAME_BYTES];
    int capability; /* 10 * major + minor */
    int compute_mode;
    uint64_t memory_bytes;
    int checked_words;
    struct outcome outcome;
};

struct findings {
    struct driver_findings driver;
    int gpu_count;
    struct gpu_findings gpus[GPU_LIMIT];
};

/* Records a failure, and returns false. */
bool outcome_fail(struct outcome *outcome, enum verdict verdict, const char *remedy,
                  const char *problem, ...) __attribute__((format(printf, 4, 5)));
/* What the probe exits with: a pass if any GPU passed. */
const struct outcome *findings_outcome(const struct findings *findings);
