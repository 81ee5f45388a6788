#include "probe/driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/bundle.h"

#define ASK_ADMINISTRATORS "Try another node, and show this message to the administrators."

const char *driver_error_text(const struct cuda *cuda, int result)
{
    const char *name = NULL;
    cuda->error_name(result, &name);
    return format("%s (%d)", name ? name : "error", result);
}

static bool explain_absence(struct outcome *outcome)
{
    const char *reason = format("%s", dlerror()),
               *remedy = "Run this on a GPU node, for example through 'srun --gres=gpu:1'.";
    if (bundle_has("", ".singularity.d"))
        remedy = "Start the container with --nv, on a GPU node.";
    else if (bundle_has("/proc/driver", "nvidia/version"))
        remedy = "The kernel module is loaded. Add the driver's library folder to LD_LIBRARY_PATH.";
    return outcome_fail(outcome, VERDICT_NO_DRIVER, remedy, "this node has no NVIDIA driver (%s)",
                        reason);
}

static void note_library(void *symbol, struct driver_findings *driver)
{
    Dl_info place;
    char *path = symbol && dladdr(symbol, &place) ? realpath(place.dli_fname, NULL) : NULL;
    const char *version = path ? strstr(basename(path), ".so.") : NULL;
    snprintf(driver->path, sizeof(driver->path), "%s", path ? path : "libcuda.so.1");
    if (version && strchr(version + 4, '.'))
        snprintf(driver->version, sizeof(driver->version), "%s", version + 4);
    free(path);
}

static bool load(struct cuda *cuda, struct driver_findings *driver)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return explain_absence(&driver->outcome);
    note_library(dlsym(library, "cuInit"), driver);
    const struct {
        const char *name;
        void *slot;
    } functions[] = {
#define BIND(field, symbol, parameters) { #symbol, &cuda->field },
        CUDA_FUNCTIONS(BIND)
#undef BIND
    };
    for (size_t i = 0; i < sizeof(functions) / sizeof(functions[0]); i++) {
        void *address = dlsym(library, functions[i].name);
        if (!address)
            return outcome_fail(&driver->outcome, VERDICT_DRIVER_BROKEN,
                                "Take its folder off LD_LIBRARY_PATH.",
                                "%s lacks %s, which every driver since CUDA 7.0 has", driver->path,
                                functions[i].name);
        memcpy(functions[i].slot, &address, sizeof(address));
    }
    return true;
}

static bool check_age(const struct needs *needs, struct driver_findings *driver)
{
    const struct cuda_release *release = needs->release;
    const char *floor = release ? release->compatible_driver : NULL;
    if (driver->cuda >= needs->cuda)
        return true;
    driver->minor_compatible =
        needs->cuda >= 11000 && driver->cuda / 1000 == needs->cuda / 1000 &&
        (!floor || !*driver->version || version_compare(driver->version, floor) >= 0);
    if (driver->minor_compatible)
        return true;
    return outcome_fail(
        &driver->outcome, VERDICT_DRIVER_TOO_OLD,
        "Build a recipe for an older CUDA ('tfbundle list'), or use a node with a newer driver.",
        "the driver supports CUDA %d.%d, but the bundle holds CUDA %s%s", driver->cuda / 1000,
        driver->cuda % 1000 / 10, needs->cuda_name,
        release ? format(", which needs driver %s or later", floor ? floor : release->driver) : "");
}

static bool explain_no_gpu(struct outcome *outcome)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return outcome_fail(outcome, VERDICT_NO_GPU,
                        "Ask the scheduler for a GPU, for example with 'srun --gres=gpu:1'.",
                        "no GPU is visible%s",
                        visible ? format(" (CUDA_VISIBLE_DEVICES is '%s')", visible) : "");
}

bool driver_open(struct cuda *cuda, const struct needs *needs, struct driver_findings *driver)
{
    if (!load(cuda, driver))
        return false;
    if (cuda->version(&driver->cuda) != CU_SUCCESS)
        return outcome_fail(
            &driver->outcome, VERDICT_DRIVER_BROKEN,
            "Take its folder off LD_LIBRARY_PATH; a CUDA module often puts it there.",
            "%s is a stub for linking, not a driver", driver->path);
    if (!check_age(needs, driver))
        return false;
    int result = cuda->init(0);
    if (result == CU_NO_DEVICE)
        return explain_no_gpu(&driver->outcome);
    return result == CU_SUCCESS ||
           outcome_fail(&driver->outcome, VERDICT_DRIVER_BROKEN, ASK_ADMINISTRATORS,
                        "the driver does not start: %s", driver_error_text(cuda, result));
}

static void describe_gpu(const struct cuda *cuda, int index, struct gpu_findings *gpu)
{
    int device = 0, major = 0, minor = 0, result = cuda->device(&device, index);
    size_t memory = 0;
    if (result || (result = cuda->device_name(gpu->name, sizeof(gpu->name) - 1, device)) ||
        (result = cuda->attribute(&major, CU_ATTRIBUTE_MAJOR, device)) ||
        (result = cuda->attribute(&minor, CU_ATTRIBUTE_MINOR, device))) {
        outcome_fail(&gpu->outcome, VERDICT_DRIVER_BROKEN, ASK_ADMINISTRATORS,
                     "the driver cannot describe this GPU: %s", driver_error_text(cuda, result));
        return;
    }
    cuda->attribute(&gpu->compute_mode, CU_ATTRIBUTE_COMPUTE_MODE, device);
    cuda->bus_id(gpu->bus_id, sizeof(gpu->bus_id) - 1, device);
    cuda->total_memory(&memory, device);
    gpu->capability = 10 * major + minor;
    gpu->memory_bytes = memory;
}

bool driver_list_gpus(const struct cuda *cuda, struct findings *findings)
{
    int count = 0;
    if (cuda->device_count(&count) != CU_SUCCESS || count <= 0)
        return explain_no_gpu(&findings->driver.outcome);
    findings->gpu_count = count < GPU_LIMIT ? count : GPU_LIMIT;
    for (int i = 0; i < findings->gpu_count; i++)
        describe_gpu(cuda, i, &findings->gpus[i]);
    return true;
}
