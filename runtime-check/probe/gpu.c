#include "probe/gpu.h"

#include "common/bundle.h"

static void read_uuid(const struct cuda *cuda, int device, struct gpu_findings *gpu)
{
    unsigned char card[CU_UUID_BYTES], own[CU_UUID_BYTES];
    if (!cuda->card_uuid || cuda->card_uuid(card, device) != CU_SUCCESS)
        return;
    if (!cuda->device_uuid || cuda->device_uuid(own, device) != CU_SUCCESS)
        memcpy(own, card, sizeof(own));
    int length = snprintf(gpu->uuid, sizeof(gpu->uuid), "%s",
                          memcmp(own, card, sizeof(own)) ? "MIG" : "GPU");
    for (int i = 0; i < CU_UUID_BYTES; i++) {
        bool dash = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        length += snprintf(gpu->uuid + length, 4, "%s%02x", dash ? "-" : "", own[i]);
    }
    gpu->uuid_is_cudas = true;
}

static bool describe(const struct cuda *cuda, int index, struct gpu_findings *gpu)
{
    int device = 0, major = 0, minor = 0, result = cuda->device(&device, index);
    size_t memory = 0;
    THEN(result, cuda->device_name(gpu->name, sizeof(gpu->name) - 1, device));
    THEN(result, cuda->attribute(&major, CU_ATTRIBUTE_MAJOR, device));
    THEN(result, cuda->attribute(&minor, CU_ATTRIBUTE_MINOR, device));
    if (result)
        return outcome_fail(&gpu->outcome, VERDICT_DRIVER_BROKEN, ASK_ADMINISTRATORS,
                            "the driver cannot describe this GPU: %s",
                            driver_error_text(cuda, result));
    cuda->attribute(&gpu->compute_mode, CU_ATTRIBUTE_COMPUTE_MODE, device);
    int is_coherent = 0;
    cuda->attribute(&is_coherent, CU_ATTRIBUTE_HOST_PAGE_TABLES, device);
    gpu->is_coherent = is_coherent;
    cuda->bus_id(gpu->bus_id, sizeof(gpu->bus_id) - 1, device);
    cuda->total_memory(&memory, device);
    gpu->capability = 10 * major + minor;
    gpu->memory_bytes = memory;
    read_uuid(cuda, device, gpu);
    return true;
}

static void judge_support(const struct needs *needs, const struct driver_findings *driver,
                          struct gpu_findings *gpu)
{
    const struct gpu_code *code = NULL;
    int major = gpu->capability / 10, minor = gpu->capability % 10;
    gpu->support = gpu_support_of(&needs->stack, gpu->capability, driver->level, &code);
    const char *package = code ? needs->compiled_for[code - needs->stack.code] : NULL;
    const struct gpu_row *row = gpu_table_find(gpu->capability);
    int branch = driver_branch(driver);
    if (branch < row->first_branch)
        outcome_fail(&gpu->outcome, VERDICT_DRIVER_TOO_OLD, ASK_ADMINISTRATORS,
                     "compute capability %d.%d needs a driver of branch %d or later, not %d", major,
                     minor, row->first_branch, branch);
    else if (branch > row->last_branch)
        outcome_fail(&gpu->outcome, VERDICT_UNSUPPORTED,
                     "If the driver's library comes from LD_LIBRARY_PATH, take its directory off. "
                     "Otherwise use another node.",
                     "branch %d of the driver no longer supports compute capability %d.%d; the "
                     "last that does is %d",
                     branch, major, minor, row->last_branch);
    else if (gpu->support == SUPPORT_NEEDS_PATCH)
        outcome_fail(&gpu->outcome, VERDICT_UNSUPPORTED,
                     "Use a CUDA 9.0 with NVIDIA's fourth patch, whose cuBLAS is "
                     "libcublas.so.9.0.480; 'tfbundle build --cuda-from DIR' takes one. Or use "
                     "CUDA 10, or another GPU.",
                     "the unpatched cuBLAS of CUDA 9.0 fails in large products on compute "
                     "capability 7.5");
    else if (gpu->support == SUPPORT_WRONG_NUMBERS)
        outcome_fail(&gpu->outcome, VERDICT_UNSUPPORTED,
                     "Use a recipe for CUDA 11 and cuDNN 8 or later, or a GPU older than Ampere.",
                     "CUDA 10 and cuDNN 7, and earlier ones, silently give wrong numbers on "
                     "compute capability %d.%d",
                     major, minor);
    else if (gpu->support == SUPPORT_NO_CODE && package)
        outcome_fail(
            &gpu->outcome, VERDICT_UNSUPPORTED,
            format("Use another GPU, or build the bundle again with \"%d.%d\" among the "
                   "recipe's \"gpus\". For a project, that is --gpu %d.%d.",
                   major, minor, major, minor),
            "%s, which the build compiled for %s, has no code for compute capability %d.%d",
            code->file, package, major, minor);
    else if (gpu->support == SUPPORT_NO_CODE)
        outcome_fail(&gpu->outcome, VERDICT_UNSUPPORTED,
                     "Use another GPU, or a recipe of this GPU's own time.",
                     "%s has no code for compute capability %d.%d",
                     code ? code->file : "this CUDA release", major, minor);
    else if (gpu->support == SUPPORT_PTX_TOO_NEW && code)
        outcome_fail(&gpu->outcome, VERDICT_DRIVER_TOO_OLD,
                     "Use a node with a newer driver or another GPU.",
                     "%s has only PTX %s for compute capability %d.%d, which this driver is too "
                     "old to compile",
                     code->file, code->ptx_isa, major, minor);
}

/* nvidia-smi counts in bus order. That can be worked out only if no GPU is hidden. */
static void number_by_bus(struct findings *findings)
{
    for (int i = 0; i < findings->gpu_count; i++) {
        struct gpu_findings *gpu = &findings->gpus[i];
        gpu->smi_index =
            getenv("CUDA_VISIBLE_DEVICES") || !*gpu->bus_id || *gpu->uuid == 'M' ? -1 : 0;
        for (int j = 0; gpu->smi_index >= 0 && j < findings->gpu_count; j++)
            gpu->smi_index += strcasecmp(findings->gpus[j].bus_id, gpu->bus_id) < 0;
    }
}

void gpu_list(const struct cuda *cuda, const struct needs *needs, struct findings *findings)
{
    int count = 0, result = cuda->device_count(&count);
    struct outcome *outcome = &findings->driver.outcome;
    if (result != CU_SUCCESS && outcome->verdict == VERDICT_PASS)
        outcome_fail(outcome, VERDICT_DRIVER_BROKEN, ASK_ADMINISTRATORS,
                     "the driver cannot count its GPUs: %s", driver_error_text(cuda, result));
    else if (count <= 0 && outcome->verdict == VERDICT_PASS)
        driver_explain_no_gpu(outcome);
    if (result == CU_SUCCESS && count > 0)
        findings->gpu_count = count < GPU_LIMIT ? count : GPU_LIMIT;
    for (int i = 0; i < findings->gpu_count; i++) {
        if (describe(cuda, i, &findings->gpus[i]))
            judge_support(needs, &findings->driver, &findings->gpus[i]);
    }
    number_by_bus(findings);
}

void gpu_measure_memory(const struct cuda *cuda, struct gpu_findings *gpu)
{
    size_t free_bytes = 0, total_bytes = 0;
    if (cuda->memory_info(&free_bytes, &total_bytes) == CU_SUCCESS)
        gpu->free_bytes = free_bytes;
}

/* cuBLAS and cuDNN put their kernels and workspace on the GPU, and have no one status for failing
 * to. On a small GPU, what the probe itself has loaded must not count as others' use. */
void gpu_blame_memory(struct gpu_findings *gpu)
{
    if (gpu->free_bytes > (uint64_t)1 << 30 || gpu->free_bytes > gpu->memory_bytes / 4)
        return;
    outcome_fail(&gpu->outcome, VERDICT_BUSY, WAIT_FOR_GPU,
                 "only %ju MiB of the GPU's memory are free, and %s",
                 (uintmax_t)(gpu->free_bytes >> 20), format("%s", gpu->outcome.problem));
}

bool gpu_open(const struct cuda *cuda, int index, struct gpu_findings *gpu)
{
    void *context = NULL;
    int device = 0, result = cuda->device(&device, index);
    THEN(result, cuda->retain_context(&context, device));
    THEN(result, cuda->set_context(context));
    if (!result) {
        gpu->free_bytes = gpu->memory_bytes;
        gpu_measure_memory(cuda, gpu);
        return true;
    }
    if (gpu->compute_mode == CU_MODE_PROHIBITED)
        return outcome_fail(&gpu->outcome, VERDICT_BUSY, "Use another GPU.",
                            "the GPU's compute mode prohibits all use");
    /* Old drivers call a busy GPU invalid. */
    if (result == CU_INVALID_DEVICE && gpu->compute_mode != CU_MODE_DEFAULT)
        return outcome_fail(&gpu->outcome, VERDICT_BUSY, WAIT_FOR_GPU,
                            "another process holds the GPU in exclusive mode");
    if (result == CU_OUT_OF_MEMORY)
        return outcome_full(&gpu->outcome);
    if (driver_explain_refusal(cuda, result, &gpu->outcome))
        return false;
    return outcome_fail(&gpu->outcome, VERDICT_DRIVER_BROKEN, ASK_ADMINISTRATORS,
                        "the driver gives no context: %s", driver_error_text(cuda, result));
}

void gpu_close(const struct cuda *cuda, int index)
{
    int device = 0;
    if (cuda->device(&device, index) == CU_SUCCESS)
        cuda->release_context(device);
}
