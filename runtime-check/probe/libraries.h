/* Loads the GPU libraries as the framework would, and computes with two of them. Call it in a child
 * process, with the GPU open. */
#pragma once

#include "probe/driver.h"

void libraries_check(const struct cuda *cuda, const struct needs *needs, struct findings *findings,
                     struct gpu_findings *gpu);
