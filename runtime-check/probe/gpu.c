#include "probe/gpu.h"

#include "probe/kernel.h"

static bool open_context(const struct cuda *cuda, int device, struct gpu_findings *gpu)
{
    void *context = NULL;
    int result = cuda->retain_context(&context, device);
    if (result == CU_SUCCESS && (result = cuda->set_context(context)) == CU_SUCCESS)
        return true;
    const char *wait = "Wait, or use another GPU.";
    if (gpu->compute_mode == CU_MODE_PROHIBITED)
        return outcome_fail(&gpu->outcome, VERDICT_BUSY, "Use another GPU.",
                            "its compute mode prohibits all use");
    /* Old drivers call a busy GPU invalid. */
    if (result == CU_DEVICE_UNAVAILABLE ||
        (result == CU_INVALID_DEVICE && gpu->compute_mode == CU_MODE_EXCLUSIVE_PROCESS))
        return outcome_fail(&gpu->outcome, VERDICT_BUSY, wait,
                            "another process holds it in exclusive mode");
    if (result == CU_OUT_OF_MEMORY)
        return outcome_fail(&gpu->outcome, VERDICT_BUSY, wait,
                            "other processes have filled its memory");
    return outcome_fail(&gpu->outcome, VERDICT_DRIVER_BROKEN,
                        "Try another node, and show this message to the administrators.",
                        "the driver gives no context: %s", driver_error_text(cuda, result));
}

bool gpu_try(const struct cuda *cuda, const struct needs *needs, struct findings *findings,
             int index)
{
    struct gpu_findings *gpu = &findings->gpus[index];
    if (needs->cuda && needs->cuda < 11000 && gpu->capability >= 80)
        return outcome_fail(&gpu->outcome, VERDICT_UNSUPPORTED,
                            "Build a recipe for CUDA 11 or later, or use an older GPU.",
                            "CUDA %s gives wrong numbers, with no error, on Ampere and later GPUs",
                            needs->cuda_name);
    int device = 0;
    cuda->device(&device, index);
    if (!open_context(cuda, device, gpu))
        return false;
    /* Under minor-version compatibility the driver cannot read the bundle's own PTX. */
    bool both = needs->release && !findings->driver.minor_compatible;
    bool passed = kernel_run(cuda, KERNEL_BASELINE_ISA, gpu) &&
                  (!both || kernel_run(cuda, needs->release->ptx_isa, gpu));
    cuda->release_context(device);
    return passed;
}
