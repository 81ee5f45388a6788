/* This is a scripted libnvidia-ml.so.1. Like the real one, it counts in bus order and ignores
 * CUDA_VISIBLE_DEVICES. Every holder is called MATLAB. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "export.h"
#include "node.h"

enum {
    UNINITIALIZED = 1,
    NOT_FOUND = 6
};

static struct node_gpu gpus[NODE_GPU_LIMIT];
static int count;

struct process {
    unsigned pid;
    unsigned long long memory_bytes;
};

API(nvmlInit_v2, void)
{
    count = node_gpus(gpus, false);
    return node_fault(__func__, -1);
}

API(nvmlDeviceGetHandleByPciBusId_v2, const char *id, struct node_gpu **device)
{
    for (int i = 0; i < count; i++) {
        *device = &gpus[i];
        if (strtol(id + strlen("0000:"), NULL, 16) == gpus[i].bus)
            return 0;
    }
    return count ? NOT_FOUND : UNINITIALIZED;
}

API(nvmlDeviceGetIndex, const struct node_gpu *device, unsigned *index)
{
    *index = 0;
    for (int i = 0; i < count; i++)
        *index += gpus[i].bus < device->bus;
    return 0;
}

API(nvmlDeviceGetUUID, const struct node_gpu *device, char *uuid, unsigned size)
{
    snprintf(uuid, size, "%s", device->uuid);
    return 0;
}

API(nvmlDeviceGetComputeRunningProcesses, const struct node_gpu *device, unsigned *found,
    struct process *processes)
{
    struct node_user users[NODE_USER_LIMIT];
    *found = (unsigned)node_users(device, users);
    for (unsigned i = 0; i < *found; i++)
        processes[i] = (struct process){ users[i].pid, users[i].bytes };
    if (device->holder)
        processes[(*found)++] = (struct process){ (unsigned)device->holder, 300ULL << 20 };
    return 0;
}

API(nvmlSystemGetProcessName, unsigned pid, char *name, unsigned size)
{
    snprintf(name, size, "/appl/bin/MATLAB");
    return pid ? 0 : NOT_FOUND;
}
