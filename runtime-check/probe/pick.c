#include "probe/pick.h"

#include <stdlib.h>
#include <string.h>

#include "common/bundle.h"

#define WAIT "Wait, or use another node."

static const char *first_set(const char *const *names)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && *value)
            return value;
    }
    return NULL;
}

/* With CUDA_VISIBLE_DEVICES set, the driver shows only what was granted. Without it, a job may see
 * every GPU of the node: Slurm hides them only where it constrains devices. */
static void rule_out_ungranted(struct findings *findings)
{
    static const char *const jobs[] = { "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", NULL };
    static const char *const grants[] = { "SLURM_STEP_GPUS", "SLURM_JOB_GPUS", NULL };
    if (getenv("CUDA_VISIBLE_DEVICES") || !first_set(jobs))
        return;
    const char *granted = first_set(grants);
    int count = granted != NULL;
    for (const char *at = granted; at && (at = strchr(at, ',')); at++)
        count++;
    for (int i = 0; count < findings->gpu_count && i < findings->gpu_count; i++) {
        struct gpu_findings *gpu = &findings->gpus[i];
        if (granted && strstr(format(",%s,", granted), format(",%d,", gpu->smi_index)))
            continue;
        outcome_fail(&gpu->outcome, VERDICT_NO_GPU,
                     "Ask for a GPU, for example with --gres=gpu:1. If the whole node is yours, "
                     "set CUDA_VISIBLE_DEVICES to its GPUs.",
                     "the scheduler did not grant this job the GPU");
        /* Last in line, so that the verdict is about the granted GPUs if there are any. */
        gpu->stage = STAGE_FRAMEWORK;
    }
}

void pick_rule_out(struct findings *findings)
{
    rule_out_ungranted(findings);
    for (struct gpu_findings *gpu = findings->gpus; gpu < findings->gpus + findings->gpu_count;
         gpu++) {
        /* The MPS server is how a shared GPU is reached, not a user of it. */
        bool only_mps =
            gpu->holder_count == 1 && strcmp(gpu->holders[0].name, "nvidia-cuda-mps-server") == 0;
        if (gpu->outcome.verdict == VERDICT_PASS && gpu->holder_count > 0 && !only_mps)
            outcome_fail(&gpu->outcome, VERDICT_BUSY, WAIT, "another process is using the GPU");
    }
}

/* A context of our own and a desktop take far less than a quarter. */
bool pick_check_memory(struct gpu_findings *gpu)
{
    return gpu->free_bytes >= gpu->memory_bytes / 4 * 3 ||
           outcome_fail(&gpu->outcome, VERDICT_BUSY, WAIT, "only %ju of the GPU's %ju MiB are free",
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
