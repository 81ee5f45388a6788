/* This is a scripted libcuda.so.1. It is compiled for one age (CUDA_LEVEL, PTX_LEVEL), exports only
 * what a driver of that age did, enforces the order of calls and executes the PTX that it is
 * given. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "export.h"
#include "node.h"
#include "ptx.h"

enum {
    BLOCK_LIMIT = 64,
    CONTEXT_BYTES = 300 << 20,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201
};

/* A driver's state is global by nature. */
static struct {
    struct node_gpu gpus[NODE_GPU_LIMIT];
    int count;
    bool retained[NODE_GPU_LIMIT];
    const struct node_gpu *current;
    struct {
        char *data;
        size_t size;
    } blocks[BLOCK_LIMIT];
} state;

static int check_device(const char *function, int device)
{
    if (state.count == 0)
        return NOT_INITIALIZED;
    return device < 0 || device >= state.count ? INVALID_DEVICE
                                               : node_fault(function, state.gpus[device].bus);
}

static int check_context(const char *function)
{
    if (state.count == 0)
        return NOT_INITIALIZED;
    return state.current ? node_fault(function, state.current->bus) : INVALID_CONTEXT;
}

#define REQUIRE(check)                                                                             \
    do {                                                                                           \
        int result = (check);                                                                      \
        if (result)                                                                                \
            return result;                                                                         \
    } while (0)

/* A device address is a block's number and an offset, so the host cannot use it as a pointer. */
void *cuDoubleMemory(uint64_t address, size_t size)
{
    uint64_t block = (address >> 32) - 1, offset = (uint32_t)address;
    return block < BLOCK_LIMIT && offset + size <= state.blocks[block].size
               ? state.blocks[block].data + offset
               : NULL;
}

static uint64_t free_memory(const struct node_gpu *gpu)
{
    struct node_user users[NODE_USER_LIMIT];
    uint64_t left = (uint64_t)(gpu->holder ? 1 : 15) << 30;
    const char *unowned = getenv("DOUBLE_UNOWNED_MIB");
    left -= unowned ? strtoull(unowned, NULL, 10) << 20 : 0;
    for (int i = node_users(gpu, users) - 1; i >= 0; i--)
        left -= users[i].bytes < left ? users[i].bytes : left;
    return left;
}

uint64_t cuDoubleFreeMemory(void)
{
    return state.current ? free_memory(state.current) : 0;
}

static uint32_t *word_at(uint64_t address)
{
    return address % 4 ? NULL : cuDoubleMemory(address, 4);
}

API(cuInit, unsigned flags)
{
    REQUIRE(flags ? INVALID_VALUE : node_fault(__func__, -1));
    state.count = node_gpus(state.gpus, true);
    return state.count ? 0 : 100;
}

API(cuDriverGetVersion, int *version)
{
    REQUIRE(node_fault(__func__, -1));
    *version = CUDA_LEVEL;
    return 0;
}

API(cuGetErrorName, int code, const char **name)
{
    *name = code == 100 ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_SCRIPTED";
    return 0;
}

API(cuGetErrorString, int code, const char **text)
{
    return cuGetErrorName(code, text);
}

API(cuDeviceGetCount, int *count)
{
    REQUIRE(check_device(__func__, 0));
    *count = state.count;
    return 0;
}

API(cuDeviceGet, int *device, int index)
{
    REQUIRE(check_device(__func__, index));
    *device = index;
    return 0;
}

API(cuDeviceGetName, char *name, int size, int device)
{
    REQUIRE(check_device(__func__, device));
    snprintf(name, (size_t)size, "%s", state.gpus[device].name);
    return 0;
}

API(cuDeviceGetPCIBusId, char *id, int size, int device)
{
    REQUIRE(check_device(__func__, device));
    snprintf(id, (size_t)size, "0000:%02X:00.0", (unsigned)state.gpus[device].bus);
    return 0;
}

API(cuDeviceGetAttribute, int *value, int attribute, int device)
{
    REQUIRE(check_device(__func__, device));
    const struct node_gpu *gpu = &state.gpus[device];
    *value = attribute == 20    ? gpu->mode
             : attribute == 75  ? gpu->capability / 10
             : attribute == 76  ? gpu->capability % 10
             : attribute == 100 ? strstr(gpu->name, " GH200") || strstr(gpu->name, " GB200")
                                : 32;
    return 0;
}

API(cuDeviceComputeCapability, int *major, int *minor, int device)
{
    REQUIRE(cuDeviceGetAttribute(major, 75, device));
    return cuDeviceGetAttribute(minor, 76, device);
}

API(cuDeviceTotalMem_v2, size_t *size, int device)
{
    REQUIRE(check_device(__func__, device));
    *size = (size_t)16 << 30;
    return 0;
}

#if CUDA_LEVEL >= 9020
static int fill_uuid(unsigned char *uuid, int device)
{
    REQUIRE(check_device("cuDeviceGetUuid", device));
    const char *at = state.gpus[device].uuid + 4;
    for (int i = 0; i < 16; i++, at += 2) {
        at += *at == '-';
        uuid[i] = (unsigned char)strtoul((char[]){ at[0], at[1], '\0' }, NULL, 16);
    }
    return 0;
}

/* For a MIG device, this one answers with the whole GPU's. */
API(cuDeviceGetUuid, unsigned char *uuid, int device)
{
    REQUIRE(fill_uuid(uuid, device));
    if (strncmp(state.gpus[device].uuid, "MIG-", 4) == 0)
        memset(uuid, 0xee, 16);
    return 0;
}
#endif

#if CUDA_LEVEL >= 11040
API(cuDeviceGetUuid_v2, unsigned char *uuid, int device)
{
    return fill_uuid(uuid, device);
}
#endif

API(cuDevicePrimaryCtxRetain, void **context, int device)
{
    REQUIRE(check_device(__func__, device));
    struct node_gpu *gpu = &state.gpus[device];
    if (gpu->mode == 2)
        return 999;
    /* A context takes memory of its own (NVIDIA/cuda-python#2460). */
    if (free_memory(gpu) < CONTEXT_BYTES)
        return OUT_OF_MEMORY;
    if ((gpu->mode == 3 && gpu->holder) || !node_enter(gpu))
        return CUDA_LEVEL >= 11070 ? 46 : INVALID_DEVICE;
    state.retained[device] = true;
    *context = gpu;
    return 0;
}

API(cuDevicePrimaryCtxRelease, int device)
{
    REQUIRE(check_device(__func__, device));
    node_leave(&state.gpus[device]);
    state.retained[device] = false;
    state.current = NULL;
    return 0;
}

API(cuCtxSetCurrent, const struct node_gpu *context)
{
    REQUIRE(check_device(__func__, 0));
    if (context && !state.retained[context - state.gpus])
        return INVALID_CONTEXT;
    state.current = context;
    return 0;
}

API(cuCtxSynchronize, void)
{
    return check_context(__func__);
}

API(cuMemGetInfo_v2, size_t *free_bytes, size_t *total_bytes)
{
    REQUIRE(check_context(__func__));
    *total_bytes = (size_t)16 << 30;
    *free_bytes = free_memory(state.current);
    return 0;
}

API(cuMemAlloc_v2, uint64_t *address, size_t size)
{
    REQUIRE(check_context(__func__));
    if (size == 0)
        return INVALID_VALUE;
    uint64_t slot = 0;
    while (slot < BLOCK_LIMIT && state.blocks[slot].data)
        slot++;
    if (slot == BLOCK_LIMIT || size > free_memory(state.current))
        return OUT_OF_MEMORY;
    state.blocks[slot].data = calloc(1, size);
    if (!state.blocks[slot].data)
        return OUT_OF_MEMORY;
    state.blocks[slot].size = size;
    node_account(state.current, (int64_t)size);
    *address = (slot + 1) << 32;
    return 0;
}

API(cuMemFree_v2, uint64_t address)
{
    REQUIRE(check_context(__func__));
    REQUIRE(!cuDoubleMemory(address, 1) || (uint32_t)address);
    node_account(state.current, -(int64_t)state.blocks[(address >> 32) - 1].size);
    free(state.blocks[(address >> 32) - 1].data);
    memset(&state.blocks[(address >> 32) - 1], 0, sizeof(state.blocks[0]));
    return 0;
}

API(cuMemcpyHtoD_v2, uint64_t to, const void *from, size_t size)
{
    REQUIRE(check_context(__func__));
    void *memory = cuDoubleMemory(to, size);
    if (memory)
        memcpy(memory, from, size);
    return memory ? 0 : INVALID_VALUE;
}

API(cuMemcpyDtoH_v2, char *to, uint64_t from, size_t size)
{
    int fault = check_context(__func__);
    const void *memory = cuDoubleMemory(from, size);
    if (fault > 0 || !memory)
        return fault > 0 ? fault : INVALID_VALUE;
    memcpy(to, memory, size);
    if (fault == FAULT_FLIP)
        to[size - 1] ^= 0x40;
    return 0;
}

/* The copy lets a test hand the very same text to NVIDIA's compilers. */
static void keep_copy(const char *source)
{
    const char *folder = getenv("DOUBLE_PTX_FOLDER");
    char path[4096];
    snprintf(path, sizeof(path), "%s/%d.ptx", folder ? folder : "", ptx_version(source));
    FILE *file = folder ? fopen(path, "w") : NULL;
    if (file) {
        fputs(source, file);
        fclose(file);
    }
}

API(cuModuleLoadDataEx, char **module, const char *source, unsigned count, const int *options,
    void **values)
{
    REQUIRE(check_context(__func__));
    /* cuda.h and the programming guide describe this as CUDA_ERROR_JIT_COMPILATION_DISABLED. */
    REQUIRE(getenv("CUDA_DISABLE_PTX_JIT") ? 223 : 0);
    keep_copy(source);
    int version = ptx_version(source);
    if (version && version <= PTX_LEVEL) {
        *module = strdup(source);
        return 0;
    }
    if (count == 2 && options[0] == 5 && options[1] == 6)
        snprintf(values[0], (size_t)values[1], "Unsupported .version");
    return CUDA_LEVEL >= 11010 ? 222 : 218;
}

API(cuModuleUnload, char *module)
{
    REQUIRE(check_context(__func__));
    free(module);
    return 0;
}

API(cuModuleGetFunction, char **function, char *module, const char *name)
{
    REQUIRE(check_context(__func__));
    *function = module;
    return ptx_has_entry(module, name) ? 0 : 500;
}

API(cuLaunchKernel, const char *function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
    unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
    const void *stream, void **parameters, void **extra)
{
    int fault = check_context(__func__);
    if (fault)
        return fault == FAULT_IDLE ? 0 : fault;
    REQUIRE(blocks_y * blocks_z * threads_y * threads_z != 1 || threads > 1024 || shared_bytes ||
            stream || extra);
    return ptx_run(function, &(struct ptx_launch){ blocks, threads, parameters, word_at }) ? 0
                                                                                           : 719;
}
