#include "common/gpu_support.h"

#include <limits.h>
#include <string.h>

#include "common/cuda_releases.h"

/* Machine code for X.y runs on X.z from y on, and PTX on anything later. An "a" target runs on
 * that capability alone, and an "f" target within its major version. */
static bool any_target_runs(const char *targets, int capability, bool is_ptx)
{
    for (const char *at = targets; *(at += strspn(at, " ")); at += strcspn(at, " ")) {
        int target = version_part(at, 0);
        char suffix = at[strspn(at, "0123456789")];
        bool any_major = is_ptx && suffix != 'f';
        if (suffix == 'a' ? target == capability
                          : target <= capability && (any_major || target / 10 == capability / 10))
            return true;
    }
    return false;
}

bool gpu_code_runs_on(const struct gpu_code *code, int capability)
{
    return any_target_runs(code->sass, capability, false) ||
           any_target_runs(code->ptx, capability, true);
}

static enum gpu_support support_of_code(const struct gpu_code *code, int capability,
                                        int driver_level)
{
    if (any_target_runs(code->sass, capability, false))
        return SUPPORT_NATIVE;
    if (!any_target_runs(code->ptx, capability, true))
        return SUPPORT_NO_CODE;
    /* What a driver newer than the table reads is unknown, so the probe's computations decide. */
    const struct cuda_release *driver = cuda_release_at_level(driver_level);
    bool known = driver && (driver[1].name || cuda_level(driver->name) == driver_level);
    return known && version_compare(code->ptx_isa, driver->ptx_isa) > 0 ? SUPPORT_PTX_TOO_NEW
                                                                        : SUPPORT_JIT;
}

static bool is_of_later_generation(const struct cuda_release *release, int capability)
{
    return capability / 10 > gpu_table_newest_for(release->name, INT_MAX) / 10;
}

/* With no libraries to read, the toolkit's own range is all that is known. */
static enum gpu_support support_of_toolkit(const struct gpu_stack *stack, int capability)
{
    const struct cuda_release *release = cuda_release_find(stack->cuda);
    /* Neither cuDNN nor any framework runs on Fermi, though CUDA 8 does. */
    if (capability < 30 || (release && capability < release->oldest_capability))
        return SUPPORT_NO_CODE;
    if (!release || !is_of_later_generation(release, capability))
        return SUPPORT_UNMEASURED;
    return stack->lacks_ptx ? SUPPORT_NO_CODE : SUPPORT_JIT;
}

/* NVIDIA's "Hardware Forward Compatibility" promises GPUs of later generations only from cuDNN 9
 * for CUDA 12. No earlier cuDNN knows a generation after its CUDA's, or after Hopper. */
static bool is_after_cudnn(const struct gpu_stack *stack, int capability)
{
    const struct cuda_release *release = cuda_release_find(stack->cuda);
    if (!release || stack->cudnn == 0 || (stack->cudnn >= 9 && cuda_level(stack->cuda) >= 12000))
        return false;
    return capability >= 100 || is_of_later_generation(release, capability);
}

enum gpu_support gpu_support_of(const struct gpu_stack *stack, int capability, int driver_level,
                                const struct gpu_code **worst)
{
    *worst = NULL;
    /* These libraries start on Ampere, after a long JIT, and then return NaN or noise. */
    bool early =
        (stack->cuda && cuda_level(stack->cuda) < 11000) || (stack->cudnn > 0 && stack->cudnn <= 7);
    if (early && capability >= 80)
        return SUPPORT_WRONG_NUMBERS;
    /* Large products fail there with CUBLAS_STATUS_EXECUTION_FAILED, and small ones pass. */
    if (cuda_level(stack->cuda) == 9000 && capability == 75 && !stack->cublas_patched)
        return SUPPORT_NEEDS_PATCH;
    enum gpu_support result =
        stack->measured ? SUPPORT_NATIVE : support_of_toolkit(stack, capability);
    for (size_t i = 0; i < stack->code_count; i++) {
        enum gpu_support support = support_of_code(&stack->code[i], capability, driver_level);
        if (support > result) {
            result = support;
            *worst = &stack->code[i];
        }
    }
    /* Users report CUFFT_INTERNAL_ERROR from every FFT. */
    if (result < SUPPORT_NO_FFT && cuda_level(stack->cuda) == 11070 && capability == 89 &&
        !stack->cufft_replaced)
        return SUPPORT_NO_FFT;
    return result == SUPPORT_JIT && is_after_cudnn(stack, capability) ? SUPPORT_NOT_PROMISED
                                                                      : result;
}

const char *gpu_support_name(enum gpu_support support)
{
    static const char *const names[] = {
        [SUPPORT_NATIVE] = "native",
        [SUPPORT_UNMEASURED] = "not measured",
        [SUPPORT_JIT] = "jit",
        [SUPPORT_NO_FFT] = "no FFT",
        [SUPPORT_NOT_PROMISED] = "jit",
        [SUPPORT_NEEDS_PATCH] = "unsupported",
        [SUPPORT_PTX_TOO_NEW] = "unsupported",
        [SUPPORT_NO_CODE] = "unsupported",
        [SUPPORT_WRONG_NUMBERS] = "unsupported",
    };
    return names[support];
}
