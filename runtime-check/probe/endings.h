/* This turns a child process that crashed, hung or failed into a verdict. */
#pragma once

#include "probe/child.h"
#include "probe/needs.h"

/* `ending` comes from child_wait(). */
void endings_explain_survey(const char *ending, struct outcome *outcome);
void endings_explain_stage(const struct needs *needs, const struct child *child, const char *ending,
                           enum gpu_stage stage, struct gpu_findings *gpu);
/* Returns true if the driver must compile the libraries' or the framework's code for this GPU. */
bool endings_may_compile(const struct gpu_findings *gpu);
