/* Loads the host's driver and judges it. Runs in a child process. */
#pragma once

#include "probe/cuda_api.h"
#include "probe/needs.h"

/* On success the driver is initialised. A driver that is too old is a failure, but is initialised
 * too if it can be, and then `*usable` is set: its GPUs decide which recipes would run. */
bool driver_open(struct cuda *api, const struct needs *needs, struct driver_findings *driver,
                 bool *usable);
/* Safe in the parent too: it reads only the findings. */
enum driver_fit driver_fit_for(const struct driver_findings *driver, const struct gpu_stack *stack);
/* Likewise. The first number of its version, or 0 for one before CUDA 7.5. */
int driver_branch(const struct driver_findings *driver);
bool driver_explain_no_gpu(struct outcome *outcome);
/* Records the failure if `result` is one that starting the driver and opening a GPU can both give.
 * True if it was. */
bool driver_explain_refusal(const struct cuda *cuda, int result, struct outcome *outcome);
/* "CUDA_ERROR_NO_DEVICE (100)" */
const char *driver_error_text(const struct cuda *cuda, int result);
