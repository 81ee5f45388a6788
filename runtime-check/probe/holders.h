/* Asks NVML, if the node has it, for nvidia-smi's numbers and for who is using each GPU. Call it in
 * a child process, while the probe has no GPU open itself. */
#pragma once

#include "probe/findings.h"

void holders_find(struct findings *findings);
