#include "probe/holders.h"

#include <dlfcn.h>
#include <pwd.h>

#include "common/bundle.h"
#include "probe/grant.h"
#include "probe/nvml_api.h"

enum {
    PROCESS_LIMIT = 1024
};

static void find_user(struct holder *holder)
{
    const char *digits = find_line(format("/proc/%u/status", holder->pid), "Uid:\t");
    if (!digits)
        return;
    uid_t uid = (uid_t)strtod(digits, NULL);
    const struct passwd *user = getpwuid(uid);
    snprintf(holder->user, sizeof(holder->user), "%s", user ? user->pw_name : format("%u", uid));
}

static void read_holders(const struct nvml *nvml, void *device, struct gpu_findings *gpu)
{
    /* The array has twice the room, in case a driver writes larger records than it should. */
    struct nvml_process processes[2 * PROCESS_LIMIT];
    unsigned count = PROCESS_LIMIT;
    if (nvml->processes(device, &count, processes) != NVML_OK)
        return;
    for (unsigned i = 0; i < count && i < HOLDER_LIMIT; i++) {
        struct holder *holder = &gpu->holders[i];
        char name[TEXT_BYTES] = "";
        *holder = (struct holder){ .pid = processes[i].pid };
        holder->memory_bytes =
            processes[i].memory_bytes == ULLONG_MAX ? 0 : processes[i].memory_bytes;
        if (nvml->process_name(holder->pid, name, sizeof(name) - 1) == NVML_OK)
            snprintf(holder->name, sizeof(holder->name), "%.100s", basename(name));
        /* Another user chose this name, and it goes to a terminal. */
        for (char *at = holder->name; *at; at++) {
            if (*at < ' ' || *at > '~')
                *at = '?';
        }
        find_user(holder);
    }
    gpu->used_by_job = count > 0;
    for (unsigned i = 0; i < count && i < PROCESS_LIMIT; i++)
        gpu->used_by_job &= grant_is_own_process(processes[i].pid);
    gpu->holder_count = count;
    gpu->holders_known = true;
}

void holders_find(struct findings *findings)
{
    struct nvml nvml, *api = &nvml;
    const struct binding table[] = { NVML_FUNCTIONS(BINDING_ROW){ 0 } };
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library || binding_fill(library, table) || nvml.init() != NVML_OK)
        return;
    for (struct gpu_findings *gpu = findings->gpus; gpu < findings->gpus + findings->gpu_count;
         gpu++) {
        void *device = NULL;
        unsigned index = 0;
        if (nvml.find_device(gpu->bus_id, &device) != NVML_OK)
            continue;
        if (nvml.index(device, &index) == NVML_OK)
            gpu->smi_index = (int)index;
        if (!*gpu->uuid)
            nvml.uuid(device, gpu->uuid, sizeof(gpu->uuid) - 1);
        /* The card's processes may all be on its other MIG devices. */
        if (*gpu->uuid != 'M')
            read_holders(&nvml, device, gpu);
    }
}
