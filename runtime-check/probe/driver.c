#include "probe/driver.h"

#include <dlfcn.h>

#include "common/bundle.h"
#include "probe/host.h"

#define CHECK_MPS                                                                                  \
    "If you use MPS, start nvidia-cuda-mps-control with the same CUDA_MPS_PIPE_DIRECTORY. "        \
    "Otherwise unset that variable, or tell the administrators."
#define REMOVE_OR_REBOOT                                                                           \
    "If that library is on LD_LIBRARY_PATH, take its directory off. Otherwise the driver was "     \
    "upgraded and the node needs a reboot."

const char *driver_error_text(const struct cuda *cuda, int result)
{
    const char *name = NULL;
    cuda->error_name(result, &name);
    return format("%s (%d)", name ? name : "error", result);
}

static bool explain_amd(struct outcome *outcome, enum verdict verdict)
{
    return outcome_fail(outcome, verdict,
                        "Use a node with NVIDIA's GPUs. tfbundle has no stack for ROCm.",
                        "this node's GPUs are AMD's, and CUDA does not run on them");
}

static bool explain_absence(struct driver_findings *driver)
{
    const char *reason = format("%s", dlerror());
    struct outcome *outcome = &driver->outcome;
    if (!starts_with(reason, "libcuda.so.1: cannot open"))
        return outcome_fail(outcome, VERDICT_DRIVER_BROKEN,
                            "If that file is on LD_LIBRARY_PATH, take its directory off. Otherwise "
                            "tell the administrators.",
                            "the driver's library is there but does not load: %s", reason);
    if (host_has_only_amd_gpus())
        return explain_amd(outcome, VERDICT_NO_DRIVER);
    if (bundle_has("", ".singularity.d"))
        return outcome_fail(
            outcome, VERDICT_NO_DRIVER,
            "Start it with --nv on a GPU node, and keep /.singularity.d/libs on LD_LIBRARY_PATH.",
            "this container has no NVIDIA driver");
    if (bundle_has("", ".dockerenv") || bundle_has("", "run/.containerenv"))
        return outcome_fail(outcome, VERDICT_NO_DRIVER,
                            "That is normal on a login node. Start the container on a GPU node, "
                            "with --gpus all or its equivalent.",
                            "this container has no NVIDIA driver");
    if (*driver->module_version)
        return outcome_fail(
            outcome, VERDICT_NO_DRIVER,
            "Add the driver's library directory to LD_LIBRARY_PATH, or load the site's module for "
            "it.",
            "kernel module %s is loaded, but there is no NVIDIA driver library on the search path",
            driver->module_version);
    return outcome_fail(outcome, VERDICT_NO_DRIVER,
                        "That is normal on a login node. Run this on a GPU node, for example "
                        "through 'srun --gres=gpu:1'.",
                        "this node has no NVIDIA driver");
}

static bool load(struct cuda *api, struct driver_findings *driver)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return explain_absence(driver);
    snprintf(driver->path, sizeof(driver->path), "%s", binding_path(library));
    const char *version = strstr(basename(driver->path), ".so.");
    if (version && version_part(version + 4, 0) >= 100)
        snprintf(driver->version, sizeof(driver->version), "%.32s", version + 4);

    const struct binding required[] = { CUDA_FUNCTIONS(BINDING_ROW){ 0 } };
    const struct binding optional[] = { CUDA_OPTIONAL_FUNCTIONS(BINDING_ROW){ 0 } };
    const char *missing = binding_fill(library, required);
    binding_fill(library, optional);
    return !missing || outcome_fail(&driver->outcome, VERDICT_DRIVER_BROKEN,
                                    "Take its directory off LD_LIBRARY_PATH.",
                                    "%s lacks %s, which every driver since CUDA 7.0 has",
                                    driver->path, missing);
}

static bool explain_stub(struct driver_findings *driver)
{
    return outcome_fail(
        &driver->outcome, VERDICT_DRIVER_BROKEN,
        "Take its directory off LD_LIBRARY_PATH; a CUDA module often puts it there.",
        "%s is a stub for linking, not a driver", driver->path);
}

enum driver_fit driver_fit_for(const struct driver_findings *driver, const struct gpu_stack *stack)
{
    return cuda_driver_fit(stack, driver->level,
                           *driver->version ? driver->version : driver->module_version);
}

/* The library's name may hold no version, but its level says as much. */
int driver_branch(const struct driver_findings *driver)
{
    const struct cuda_release *release = cuda_release_at_level(driver->level);
    return release ? version_part(release->driver, 0) : 0;
}

static bool check_age(const struct needs *needs, struct driver_findings *driver)
{
    const struct cuda_release *release = needs->release;
    enum driver_fit fit = driver_fit_for(driver, &needs->stack);
    driver->minor_compatible = fit == DRIVER_MINOR_COMPATIBLE;
    if (fit != DRIVER_TOO_OLD)
        return true;
    const char *floor = needs->stack.driver;
    if (release && (release->compatible_driver || !floor))
        floor = release->compatible_driver ? release->compatible_driver : release->driver;
    if (driver->level >= cuda_level(needs->stack.cuda))
        return outcome_fail(&driver->outcome, VERDICT_DRIVER_TOO_OLD,
                            "Use a recipe for an older CUDA, or a node with a newer driver.",
                            "this update of CUDA %s needs driver %s or later", needs->stack.cuda,
                            floor);
    return outcome_fail(&driver->outcome, VERDICT_DRIVER_TOO_OLD,
                        "Use a recipe for an older CUDA, or a node with a newer driver.",
                        "the driver supports CUDA %d.%d, which is too old for CUDA %s%s",
                        driver->level / 1000, driver->level % 1000 / 10, needs->stack.cuda,
                        floor ? format("; that needs driver %s or later", floor) : "");
}

/* Returns "up to Kepler, branch 470 or earlier; " and so on. */
static const char *describe_last_branches(void)
{
    const char *text = "";
    for (const struct gpu_row *row = gpu_table; row[1].capability; row++) {
        if (row->last_branch != row[1].last_branch)
            text = format("%sup to %s, branch %d or earlier; ", text, row->generation,
                          row->last_branch);
    }
    return text;
}

bool driver_explain_no_gpu(struct outcome *outcome)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (host_has_only_amd_gpus())
        return explain_amd(outcome, VERDICT_NO_GPU);
    if (host_module_gpu_count() == 0 && host_pci_gpu_count() > 0)
        return outcome_fail(
            outcome, VERDICT_NO_GPU,
            format("The kernel module is not loaded, or does not support this GPU: %sand no driver "
                   "knows GPUs that came after it. " ASK_ADMINISTRATORS,
                   describe_last_branches()),
            "this node has an NVIDIA GPU, but the driver has not taken it");
    return outcome_fail(
        outcome, VERDICT_NO_GPU,
        visible
            ? "Ask the scheduler for a GPU. If you set that variable yourself, correct or unset it."
            : "Ask the scheduler for a GPU, for example with 'srun --gres=gpu:1'.",
        "no GPU is visible%s", visible ? format(" (CUDA_VISIBLE_DEVICES is '%s')", visible) : "");
}

bool driver_explain_refusal(const struct cuda *cuda, int result, struct outcome *outcome)
{
    static const struct {
        int result;
        enum verdict verdict;
        const char *problem, *remedy;
    } refusals[] = {
        { CU_DEVICE_UNAVAILABLE, VERDICT_BUSY, "another process holds the GPU in exclusive mode",
          WAIT_FOR_GPU },
        { CU_MPS_SERVER_NOT_READY, VERDICT_BUSY, "the MPS server takes no clients just now",
          WAIT_FOR_GPU },
        { CU_MPS_MAX_CLIENTS_REACHED, VERDICT_BUSY, "the MPS server has no room for another client",
          WAIT_FOR_GPU },
        { CU_MPS_MAX_CONNECTIONS_REACHED, VERDICT_BUSY,
          "the MPS server has no room for another connection", WAIT_FOR_GPU },
        { CU_MPS_CONNECTION_FAILED, VERDICT_DRIVER_BROKEN, "the MPS daemon cannot be reached",
          CHECK_MPS },
        { CU_MPS_RPC_FAILURE, VERDICT_DRIVER_BROKEN, "the MPS server does not answer", CHECK_MPS },
        { CU_DEVICE_NOT_LICENSED, VERDICT_DRIVER_BROKEN, "this virtual GPU has no licence",
          "Ask the administrators to check nvidia-gridd and its licence server." },
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        if (refusals[i].result == result)
            return !outcome_fail(outcome, refusals[i].verdict, refusals[i].remedy, "%s: %s",
                                 refusals[i].problem, driver_error_text(cuda, result));
    }
    return false;
}

/* Before CUDA 10.1 the driver had no code for this, and answered an upgrade without a reboot with
 * 100 or 1. A later library may differ from the module on purpose, for forward compatibility. */
static bool is_mismatch(int result, const struct driver_findings *driver)
{
    const char *mask = getenv("CUDA_VISIBLE_DEVICES");
    bool hides_all = mask && (!*mask || *mask == '-' || *mask == 'N');
    bool differ = *driver->version && *driver->module_version &&
                  version_compare(driver->version, driver->module_version) != 0;
    return result == CU_SYSTEM_DRIVER_MISMATCH ||
           (differ && driver->level < 10010 && result != CU_SYSTEM_NOT_READY &&
            !(result == CU_NO_DEVICE && hides_all));
}

static bool explain_init(const struct cuda *cuda, int result, struct driver_findings *driver)
{
    struct outcome *outcome = &driver->outcome;
    const char *error = driver_error_text(cuda, result),
               *module = *driver->module_version ? driver->module_version : "unknown";
    if (result == CU_STUB_LIBRARY)
        return explain_stub(driver);
    if (driver_explain_refusal(cuda, result, outcome))
        return false;
    if (result == CU_COMPAT_NOT_SUPPORTED_ON_DEVICE)
        return outcome_fail(outcome, VERDICT_DRIVER_BROKEN, REMOVE_OR_REBOOT,
                            "the library %s is newer than the kernel module, version %s, and this "
                            "GPU does not allow forward compatibility: %s",
                            driver->path, module, error);
    if (is_mismatch(result, driver))
        return outcome_fail(outcome, VERDICT_DRIVER_BROKEN, REMOVE_OR_REBOOT,
                            "the library %s does not match the kernel module, version %s: %s",
                            driver->path, module, error);
    if (result == CU_NO_DEVICE)
        return driver_explain_no_gpu(outcome);
    if (result == CU_SYSTEM_NOT_READY)
        return outcome_fail(
            outcome, VERDICT_DRIVER_BROKEN,
            "Ask the administrators to start nvidia-fabricmanager; nvidia-smi does not show this.",
            "the node's fabric manager is down: %s", error);
    if (result == CU_UNKNOWN && !bundle_has("/dev", "nvidia-uvm"))
        return outcome_fail(outcome, VERDICT_DRIVER_BROKEN,
                            "Run 'nvidia-modprobe -u -c 0' on the node, outside any container, or "
                            "ask the administrators to.",
                            "/dev/nvidia-uvm is missing: %s", error);
    if (result == CU_OPERATING_SYSTEM || result == CU_OUT_OF_MEMORY)
        return outcome_fail(outcome, VERDICT_DRIVER_BROKEN,
                            "Lift any 'ulimit -v' limit, and leave any sandbox.",
                            "the system refused the driver something: %s", error);
    return outcome_fail(outcome, VERDICT_DRIVER_BROKEN, ASK_ADMINISTRATORS,
                        "the driver does not start: %s", error);
}

bool driver_open(struct cuda *api, const struct needs *needs, struct driver_findings *driver,
                 bool *usable)
{
    *usable = false;
    snprintf(driver->module_version, sizeof(driver->module_version), "%s", host_module_version());
    if (!load(api, driver))
        return false;
    if (api->version(&driver->level) != CU_SUCCESS)
        return explain_stub(driver);
    bool new_enough = check_age(needs, driver);
    int result = api->init(0);
    *usable = result == CU_SUCCESS;
    return new_enough && (*usable || explain_init(api, result, driver));
}
