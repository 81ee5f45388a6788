#include "probe/pick.h"

#include "common/bundle.h"

void pick_rule_out(struct findings *findings)
{
    for (struct gpu_findings *gpu = findings->gpus; gpu < findings->gpus + findings->gpu_count;
         gpu++) {
        /* The MPS server is how a shared GPU is reached, not a user of it. */
        bool only_mps =
            gpu->holder_count == 1 && strcmp(gpu->holders[0].name, "nvidia-cuda-mps-server") == 0;
        if (gpu->outcome.verdict == VERDICT_PASS && gpu->holder_count > 0 && !only_mps)
            outcome_fail(&gpu->outcome, VERDICT_BUSY, WAIT_FOR_GPU,
                         "another process is using the GPU");
    }
}

/* A context of our own and a desktop take far less than a quarter. Linux may keep cached files in
 * a coherent GPU's memory, so there it is enough that NVML has found no other process. */
bool pick_check_memory(struct gpu_findings *gpu)
{
    return (gpu->is_coherent && gpu->holders_known) ||
           gpu->free_bytes >= gpu->memory_bytes / 4 * 3 ||
           outcome_fail(&gpu->outcome, VERDICT_BUSY, WAIT_FOR_GPU,
                        "only %ju of the GPU's %ju MiB are free",
                        (uintmax_t)(gpu->free_bytes >> 20), (uintmax_t)(gpu->memory_bytes >> 20));
}

/* Under a mask, CUDA's index is a position in that mask, and would mean another GPU outside it. */
const char *pick_name(const struct findings *findings, int index)
{
    const char *mask = getenv("CUDA_VISIBLE_DEVICES");
    const struct gpu_findings *gpu = &findings->gpus[index];
    if (gpu->uuid_is_cudas && (!mask || (*gpu->uuid == 'M' && !strstr(mask, "MIG-GPU-"))))
        return gpu->uuid;
    char *rest = mask ? format("%s", mask) : NULL;
    for (int i = 0; i < index; i++)
        strsep(&rest, ",");
    return rest ? strsep(&rest, ",") : format("%d", index);
}
