/* This gathers what a project shows of its framework, besides the framework's own line. */
#pragma once

#include "inputs/project.h"
#include "tables/framework.h"

/* Returns the framework that gets the GPU. A guess gets a warning. */
const struct framework *evidence_framework(struct project *project);
/* Returns the limits that pinned companions and the code put on its version, strongest first. */
struct dependencies evidence_limits(const struct project *project,
                                    const struct framework *framework);
