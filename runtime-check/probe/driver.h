/* Loads the host's driver and judges it. Runs in a child process. */
#pragma once

#include "probe/cuda_api.h"
#include "probe/findings.h"
#include "probe/needs.h"

/* On success the driver is initialised. */
bool driver_open(struct cuda *cuda, const struct needs *needs, struct driver_findings *driver);
/* Fills in the visible GPUs. */
bool driver_list_gpus(const struct cuda *cuda, struct findings *findings);
/* "CUDA_ERROR_NO_DEVICE (100)" */
const char *driver_error_text(const struct cuda *cuda, int result);
