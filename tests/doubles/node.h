/* The node that the doubles play, as tests/support/driver.py describes it in the environment.
 *
 * DOUBLE_GPUS    "name,capability,compute mode,holder's pid,bus,UUID;..." in CUDA's order
 * DOUBLE_FAULTS  "function=what ...", where `what` is an error code, hang, crash, idle or flip;
 *                "function@2" applies to the GPU on bus 2 alone */
#pragma once

#include <stdbool.h>

enum {
    NODE_GPU_LIMIT = 8,
    FAULT_IDLE = -1,
    FAULT_FLIP = -2
};

struct node_gpu {
    char name[64], uuid[64];
    int capability, mode, holder, bus;
};

/* Fills `gpus` with every GPU, or with those that CUDA_VISIBLE_DEVICES selects. Returns the count.
 */
int node_gpus(struct node_gpu *gpus, bool visible_only);
/* Hangs or crashes if told to. Otherwise returns the scripted error code, a FAULT_ value, or 0. */
int node_fault(const char *function, int bus);
