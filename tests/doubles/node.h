/* The node that the doubles play, as tests/support/driver.py describes it in the environment.
 *
 * DOUBLE_GPUS    "name,capability,compute mode,holder's pid,bus,UUID;..." in CUDA's order
 * DOUBLE_FAULTS  "function=what ...", where `what` is an error code, hang, crash, idle, flip, or
 *                slow, which takes a second; "function@2" applies to the GPU on bus 2 alone
 * DOUBLE_UNOWNED_MIB  memory that is taken and belongs to no process, as cached files do on a GH200
 * DOUBLE_STATE   a directory in which the doubles of several processes see each other's contexts
 *                and memory. Its file "opened" gets a line with the bus of each new context. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    NODE_GPU_LIMIT = 8,
    NODE_USER_LIMIT = 64,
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

struct node_user {
    unsigned pid;
    uint64_t bytes;
};

/* Opens a context, which ends with the process. Returns false if the GPU is exclusive and another
 * process has one, as cuda.h describes CU_COMPUTEMODE_EXCLUSIVE_PROCESS. */
bool node_enter(const struct node_gpu *gpu);
void node_leave(const struct node_gpu *gpu);
/* Adds to the memory that this process holds on the GPU. */
void node_account(const struct node_gpu *gpu, int64_t bytes);
/* Lists the processes that have a context, up to NODE_USER_LIMIT. */
int node_users(const struct node_gpu *gpu, struct node_user *users);
