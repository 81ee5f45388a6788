/* This finds which of the visible GPUs the scheduler gave to this job. */
#pragma once

#include "common/schedulers.h"
#include "probe/findings.h"

/* Returns NULL outside a job. */
const struct scheduler *grant_scheduler(void);
/* Marks the granted GPUs, and fails the others. Exits if the grant cannot be read. */
void grant_apply(struct findings *findings);
bool grant_is_own_process(unsigned pid);
bool grant_spans_nodes(void);
