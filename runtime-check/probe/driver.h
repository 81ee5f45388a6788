/* This loads the host's driver and judges it, in a child process. */
#pragma once

#include "probe/cuda_api.h"
#include "probe/needs.h"

/* On success the driver is initialised. A driver that is too old is a failure, but is initialised
 * too if it can be, and then `*usable` is set: its GPUs decide which recipes would run. */
bool driver_open(struct cuda *api, const struct needs *needs, struct driver_findings *driver,
                 bool *usable);
/* These two read only the findings, so the parent process may call them too. */
enum driver_fit driver_fit_for(const struct driver_findings *driver, const struct gpu_stack *stack);
/* Returns the first number of the driver's version, or 0 for one before CUDA 7.5. */
int driver_branch(const struct driver_findings *driver);
bool driver_explain_no_gpu(struct outcome *outcome);
/* Records a failure that both starting the driver and opening a GPU can give. Returns false if
 * `result` is not one of those. */
bool driver_explain_refusal(const struct cuda *cuda, int result, struct outcome *outcome);
/* Returns text such as "CUDA_ERROR_NO_DEVICE (100)". */
const char *driver_error_text(const struct cuda *cuda, int result);
