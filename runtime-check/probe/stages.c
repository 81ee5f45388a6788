#include "probe/stages.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/bundle.h"
#include "probe/child.h"
#include "probe/compute.h"
#include "probe/gpu.h"
#include "probe/holders.h"
#include "probe/host.h"
#include "probe/kernel.h"
#include "probe/libraries.h"
#include "probe/pick.h"

/* Importing a framework from a parallel file system is slow. */
enum {
    FRAMEWORK_PATIENCE = 5
};

#define SLOW_JIT                                                                                   \
    "The driver may still be compiling the bundle's code for this GPU, which can take half an "    \
    "hour once. "                                                                                  \
    "Run again with --timeout 3600 and CUDA_CACHE_MAXSIZE=4294967296."

static void survey(struct probe *probe)
{
    struct findings *findings = probe->findings;
    struct child child;
    if (child_start(&child)) {
        struct cuda cuda;
        bool usable = false;
        driver_open(&cuda, &probe->needs, &findings->driver, &usable);
        if (usable)
            gpu_list(&cuda, &probe->needs, findings);
        child_exit(&child);
    }
    const char *ending = child_wait(&child, probe->limit_seconds);
    if (ending) {
        findings->gpu_count = 0;
        outcome_fail(&findings->driver.outcome, VERDICT_DRIVER_BROKEN, ASK_ADMINISTRATORS,
                     "the driver %s", ending);
    }
    /* NVML only adds detail, so its failures are no verdict. */
    if (findings->gpu_count == 0)
        return;
    if (child_start(&child)) {
        holders_find(findings);
        child_exit(&child);
    }
    child_wait(&child, probe->limit_seconds);
}

static bool run_kernels(const struct cuda *cuda, const struct probe *probe,
                        struct gpu_findings *gpu)
{
    if (!(gpu->baseline_passed = kernel_run(cuda, KERNEL_BASELINE_ISA, &gpu->outcome)))
        return false;
    return !probe->ptx_isa ||
           (gpu->bundle_isa_passed = kernel_run(cuda, probe->ptx_isa, &gpu->outcome));
}

/* The bundle's own. But under minor-version compatibility the driver cannot read that, and without
 * a bundle there is none: then the newest that the driver should know. */
static const char *choose_isa(const struct needs *needs, const struct driver_findings *driver)
{
    const struct cuda_release *release = needs->release;
    if (!release || driver->minor_compatible)
        release = cuda_release_at_level(driver->level);
    return release ? release->ptx_isa : NULL;
}

static void work_on_gpu(const struct probe *probe, int index, enum gpu_stage stage)
{
    struct gpu_findings *gpu = &probe->findings->gpus[index];
    struct driver_findings again = { 0 };
    struct cuda cuda;
    bool usable = false;
    /* A cached kernel would hide a broken JIT compiler. The libraries do need their cache. */
    if (stage == STAGE_KERNEL)
        setenv("CUDA_CACHE_DISABLE", "1", 1);
    if (!driver_open(&cuda, &probe->needs, &again, &usable)) {
        gpu->outcome = again.outcome;
        return;
    }
    if (!gpu_open(&cuda, index, gpu) || (probe->pick && !pick_check_memory(gpu)))
        return;
    gpu->stage = stage;
    if (stage == STAGE_KERNEL)
        run_kernels(&cuda, probe, gpu);
    else
        libraries_check(&cuda, &probe->needs, probe->findings, gpu);
    gpu_close(&cuda, index);
}

static void explain_ending(const struct child *child, const char *ending, enum gpu_stage stage,
                           struct gpu_findings *gpu)
{
    const char *said = child_last_line(child), *quote = *said ? format(": %s", said) : "";
    bool compiling = gpu->support == SUPPORT_JIT && strncmp(ending, "hung", 4) == 0;
    if (gpu->stage != stage)
        outcome_fail(&gpu->outcome, VERDICT_DRIVER_BROKEN, ASK_ADMINISTRATORS,
                     "the driver %s while opening the GPU%s", ending, quote);
    else if (stage == STAGE_KERNEL)
        outcome_fail(&gpu->outcome, VERDICT_KERNEL_FAILED, ASK_ADMINISTRATORS,
                     "the driver %s while running the kernel%s", ending, quote);
    else if (stage == STAGE_LIBRARIES)
        outcome_fail(&gpu->outcome, VERDICT_LIBRARIES_FAILED,
                     compiling ? SLOW_JIT : VERIFY_BUNDLE " On slow storage, raise --timeout.",
                     "the bundle's libraries %s%s", ending, quote);
    else
        outcome_fail(&gpu->outcome, VERDICT_LIBRARIES_FAILED,
                     compiling ? SLOW_JIT
                               : "Run share/tfbundle/check_framework.py with the bundle's Python "
                                 "to see its whole log.",
                     "the framework %s%s", ending, quote);
}

/* The GPUs work at the same time, and none can hang another. */
static void run_stage(const struct probe *probe, int first, int end, enum gpu_stage stage)
{
    struct child children[GPU_LIMIT] = { { 0 } };
    struct gpu_findings *gpus = probe->findings->gpus;
    for (int i = first; i < end; i++) {
        if (gpus[i].outcome.verdict == VERDICT_PASS && child_start(&children[i])) {
            work_on_gpu(probe, i, stage);
            child_exit(&children[i]);
        }
    }
    for (int i = first; i < end; i++) {
        const char *ending =
            children[i].pid ? child_wait(&children[i], probe->limit_seconds) : NULL;
        if (ending)
            explain_ending(&children[i], ending, stage, &gpus[i]);
    }
}

static void run_framework(const struct probe *probe, int index)
{
    static const char success[] = "tfbundle-check: passed: ";
    struct gpu_findings *gpu = &probe->findings->gpus[index];
    struct child child;
    gpu->stage = STAGE_FRAMEWORK;
    if (child_start(&child)) {
        const char *python = format("%s/bin/python", probe->needs.root);
        setenv("CUDA_VISIBLE_DEVICES", pick_name(probe->findings, index), 1);
        execl(python, python, format("%s/share/tfbundle/check_framework.py", probe->needs.root),
              (char *)NULL);
        fail(127, "cannot start %s: %s", python, strerror(errno));
    }
    const char *ending = child_wait(&child, FRAMEWORK_PATIENCE * probe->limit_seconds),
               *said = child_last_line(&child);
    if (strcmp(ending, "exited with status 0") == 0 &&
        strncmp(said, success, sizeof(success) - 1) == 0)
        snprintf(gpu->framework, sizeof(gpu->framework), "%s", said + sizeof(success) - 1);
    else
        explain_ending(&child, ending, STAGE_FRAMEWORK, gpu);
}

/* Whether any of these GPUs passed. The framework is slow, so it stops at the first that does. */
static bool try_gpus(const struct probe *probe, int first, int end)
{
    bool any = false;
    run_stage(probe, first, end, STAGE_KERNEL);
    if (probe->needs.library_count)
        run_stage(probe, first, end, STAGE_LIBRARIES);
    for (int i = first; i < end && !(any && probe->framework); i++) {
        struct gpu_findings *gpu = &probe->findings->gpus[i];
        if (probe->framework && gpu->outcome.verdict == VERDICT_PASS)
            run_framework(probe, i);
        gpu->passed = gpu->outcome.verdict == VERDICT_PASS && gpu->baseline_passed;
        any |= gpu->passed;
    }
    return any;
}

void stages_run(struct probe *probe)
{
    struct findings *findings = probe->findings = child_shared_memory(sizeof(struct findings));
    host_check(&probe->needs, &findings->host);
    survey(probe);
    if (findings->host.outcome.verdict != VERDICT_PASS ||
        findings->driver.outcome.verdict != VERDICT_PASS)
        return;
    probe->ptx_isa = choose_isa(&probe->needs, &findings->driver);
    if (!probe->pick) {
        try_gpus(probe, 0, findings->gpu_count);
        return;
    }
    /* One at a time: opening an exclusive GPU locks everyone else out of it meanwhile. */
    pick_rule_out(findings);
    for (int i = 0; i < findings->gpu_count && !try_gpus(probe, i, i + 1); i++)
        continue;
}
