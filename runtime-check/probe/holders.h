/* Asks NVML, if the node has it, for nvidia-smi's numbers and for who is using each GPU. Runs in
 * a child process, before the probe opens any GPU itself. */
#pragma once

#include "probe/findings.h"

void holders_find(struct findings *findings);
