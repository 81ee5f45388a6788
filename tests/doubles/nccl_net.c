/* A network plug-in for NCCL, with aws-ofi-nccl's name. It has one device, and carries no data. */
#include <stddef.h>

static int start(void *logger)
{
    (void)logger;
    return 0;
}

static int count_devices(int *count)
{
    *count = 1;
    return 0;
}

__attribute__((visibility("default"))) struct {
    const char *name;
    int (*init)(void *logger);
    int (*devices)(int *count);
    void *rest[16];
} ncclNetPlugin_v5 = { "AWS Libfabric", start, count_devices, { NULL } };
