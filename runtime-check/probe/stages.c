#include "probe/stages.h"

#include "common/bundle.h"
#include "common/settings.h"
#include "probe/child.h"
#include "probe/endings.h"
#include "probe/gpu.h"
#include "probe/grant.h"
#include "probe/holders.h"
#include "probe/host.h"
#include "probe/kernel.h"
#include "probe/libraries.h"
#include "probe/network.h"
#include "probe/pick.h"

enum {
    DEFAULT_SECONDS = 60,
    JIT_SECONDS = 3600,
    FRAMEWORK_PATIENCE = 5 /* Importing a framework from a parallel file system is slow. */
};

/* `gpu` may be NULL before the libraries' stage. */
static int limit_for(const struct probe *probe, enum gpu_stage stage,
                     const struct gpu_findings *gpu)
{
    if (!probe->limit_seconds && stage >= STAGE_LIBRARIES && endings_may_compile(gpu))
        return JIT_SECONDS;
    return (probe->limit_seconds ? probe->limit_seconds : DEFAULT_SECONDS) *
           (stage == STAGE_FRAMEWORK ? FRAMEWORK_PATIENCE : 1);
}

static bool start_child(const struct probe *probe, struct child *child)
{
    bool is_child = child_start(child);
    if (is_child)
        turns_let_go(&probe->turns);
    return is_child;
}

/* NVML only adds detail, so its failures are no verdict. */
static void find_holders(const struct probe *probe)
{
    struct child child;
    if (start_child(probe, &child)) {
        holders_find(probe->findings);
        child_exit(&child);
    }
    child_wait(&child, limit_for(probe, STAGE_DEVICE, NULL));
}

static void survey(struct probe *probe)
{
    struct findings *findings = probe->findings;
    struct child child;
    if (start_child(probe, &child)) {
        struct cuda cuda;
        bool usable = false;
        driver_open(&cuda, &probe->needs, &findings->driver, &usable);
        if (usable)
            gpu_list(&cuda, &probe->needs, findings);
        child_exit(&child);
    }
    const char *ending = child_wait(&child, limit_for(probe, STAGE_DEVICE, NULL));
    if (ending) {
        findings->gpu_count = 0;
        endings_explain_survey(ending, &findings->driver.outcome);
    }
    if (findings->gpu_count > 0) {
        find_holders(probe);
        grant_apply(findings);
    }
}

static bool run_kernels(const struct cuda *cuda, const struct probe *probe,
                        struct gpu_findings *gpu)
{
    gpu->baseline_passed = kernel_run(cuda, KERNEL_BASELINE_ISA, &gpu->outcome);
    if (!gpu->baseline_passed || !probe->ptx_isa)
        return gpu->baseline_passed;
    gpu->bundle_isa_passed = kernel_run(cuda, probe->ptx_isa, &gpu->outcome);
    return gpu->bundle_isa_passed;
}

/* The kernel uses the PTX version of the bundle's CUDA. Under minor-version compatibility, or
 * without a bundle, it uses the newest that the driver should know. */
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

/* The GPUs work at the same time, and none can hang another. */
static void run_stage(const struct probe *probe, int first, int end, enum gpu_stage stage)
{
    struct child children[GPU_LIMIT] = { { 0 } };
    struct gpu_findings *gpus = probe->findings->gpus;
    for (int i = first; i < end; i++) {
        if (gpus[i].outcome.verdict == VERDICT_PASS && start_child(probe, &children[i])) {
            work_on_gpu(probe, i, stage);
            child_exit(&children[i]);
        }
    }
    for (int i = first; i < end; i++) {
        if (!children[i].pid)
            continue;
        const char *ending = child_wait(&children[i], limit_for(probe, stage, &gpus[i]));
        if (ending)
            endings_explain_stage(&probe->needs, &children[i], ending, stage, &gpus[i]);
    }
}

_Noreturn static void become_framework(const struct needs *needs)
{
    /* With -c, Python would first look for the framework in the working directory. Triton reads
     * its kernel's source, which it then finds in the cache of lines. */
    static const char runner[] =
        "import linecache, sys\n"
        "sys.path[:] = filter(None, sys.path)\n"
        "source, name = sys.argv.pop(), 'tfbundle-check.py'\n"
        "linecache.cache[name] = (len(source), None, source.splitlines(True), name)\n"
        "exec(compile(source, name, 'exec'))\n";
    const char *python = needs->python;
    if (needs->script)
        execl(python, python, "-c", runner, needs->script, (char *)NULL);
    else
        execl(python, python, format("%s/share/tfbundle/check_framework.py", needs->root),
              (char *)NULL);
    fail(127, "cannot start %s: %s", python, strerror(errno));
}

static void run_framework(const struct probe *probe, int index)
{
    static const char success[] = "tfbundle-check: passed: ";
    struct gpu_findings *gpu = &probe->findings->gpus[index];
    struct child child;
    gpu->stage = STAGE_FRAMEWORK;
    if (start_child(probe, &child)) {
        setenv("CUDA_VISIBLE_DEVICES", pick_name(probe->findings, index), 1);
        /* The driver then compiles all the kernels for its cache, and not only those that run. */
        if (gpu->support == SUPPORT_JIT || gpu->support == SUPPORT_NOT_PROMISED)
            setenv("CUDA_MODULE_LOADING", "EAGER", 1);
        become_framework(&probe->needs);
    }
    const char *ending = child_wait(&child, limit_for(probe, STAGE_FRAMEWORK, gpu)),
               *said = child_last_line(&child);
    if (strcmp(ending, "exited with status 0") == 0 &&
        strncmp(said, success, sizeof(success) - 1) == 0)
        snprintf(gpu->framework, sizeof(gpu->framework), "%s", said + sizeof(success) - 1);
    else
        endings_explain_stage(&probe->needs, &child, ending, STAGE_FRAMEWORK, gpu);
}

/* Returns true if any of these GPUs passed. --pick wants one, and the framework is slow, so with
 * either the first that passes is enough, unless a job needs them all. */
static bool try_gpus(const struct probe *probe, int first, int end)
{
    bool any = false,
         one_is_enough = (probe->pick || probe->framework) && !probe->findings->needs_every_gpu;
    run_stage(probe, first, end, STAGE_KERNEL);
    if (probe->needs.problem)
        return false;
    if (probe->needs.libraries.count)
        run_stage(probe, first, end, STAGE_LIBRARIES);
    for (int i = first; i < end && !(any && one_is_enough); i++) {
        struct gpu_findings *gpu = &probe->findings->gpus[i];
        if (probe->framework && gpu->outcome.verdict == VERDICT_PASS)
            run_framework(probe, i);
        gpu->passed = gpu->outcome.verdict == VERDICT_PASS && gpu->baseline_passed;
        any |= gpu->passed;
    }
    return any;
}

/* The first free GPU is tried alone, because opening an exclusive GPU locks everyone else out of it
 * meanwhile. If it fails, the rest are tried together, so that their hangs do not add up. */
static void pick_gpu(const struct probe *probe)
{
    struct findings *findings = probe->findings;
    int first = 0;
    pick_rule_out(findings);
    while (first < findings->gpu_count && findings->gpus[first].outcome.verdict != VERDICT_PASS)
        first++;
    if (first < findings->gpu_count && !try_gpus(probe, first, first + 1))
        try_gpus(probe, first + 1, findings->gpu_count);
}

/* Starting NCCL takes a second or more, so a job's own probe does it only where it matters. */
static void check_network(const struct probe *probe)
{
    struct findings *findings = probe->findings;
    struct fabric fabric = fabric_find();
    struct child child;
    int index = 0;
    while (index < findings->gpu_count && !findings->gpus[index].passed)
        index++;
    if (index == findings->gpu_count || needs_find_library(&probe->needs, "libnccl.so") < 0 ||
        !(probe->is_reported || network_must_be_fast(fabric)))
        return;
    if (start_child(probe, &child)) {
        setenv("CUDA_VISIBLE_DEVICES", pick_name(findings, index), 1);
        network_ask(&probe->needs, &findings->network);
        child_exit(&child);
    }
    const char *ending = child_wait(&child, limit_for(probe, STAGE_KERNEL, NULL));
    network_judge(&probe->needs, fabric, child_output(&child), ending, &findings->network);
}

/* Returns true if another rank's probe has done the work meanwhile. */
static bool take_turns(struct probe *probe)
{
    static const char *const variables[] = { "LD_LIBRARY_PATH", "LD_PRELOAD", "NCCL_NET",
                                             "TFBUNDLE_ALLOW_TCP" };
    const struct needs *needs = &probe->needs;
    const struct scheduler *scheduler = grant_scheduler();
    const char *subject =
        format("%s %s %s %d %d %d %d %d %s", needs->root ? needs->root : "",
               needs->stack.cuda ? needs->stack.cuda : "", probe->findings->driver.path,
               probe->framework, probe->pick, probe->is_reported, probe->findings->needs_every_gpu,
               probe->limit_seconds, scheduler ? getenv(scheduler->job) : "");
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        subject = format("%s %s", subject, value ? value : "");
    }
    /* This waits as long as the other probe could take. */
    int limit_seconds = 0;
    for (const struct gpu_findings *gpu = probe->findings->gpus;
         gpu < probe->findings->gpus + probe->findings->gpu_count; gpu++) {
        int own = 3 * limit_for(probe, STAGE_KERNEL, gpu) + limit_for(probe, STAGE_LIBRARIES, gpu) +
                  (probe->framework ? limit_for(probe, STAGE_FRAMEWORK, gpu) : 0);
        limit_seconds = own > limit_seconds ? own : limit_seconds;
    }
    return turns_take(&probe->turns, subject, !probe->pick, limit_seconds, probe->findings);
}

static void check_gpus(const struct probe *probe)
{
    /* The holders are sought again, because the earlier list includes the probe that had the
     * turn. */
    if (probe->turns.waited)
        find_holders(probe);
    if (probe->pick)
        pick_gpu(probe);
    else
        try_gpus(probe, 0, probe->findings->gpu_count);
    check_network(probe);
    /* A rank of this job may have taken its GPU since then. */
    if (probe->findings->needs_every_gpu &&
        findings_outcome(probe->findings)->verdict == VERDICT_BUSY)
        find_holders(probe);
}

void stages_run(struct probe *probe)
{
    struct findings *findings = probe->findings = child_shared_memory(sizeof(struct findings));
    findings->needs_every_gpu = probe->for_job && !probe->pick && grant_scheduler();
    if (probe->needs.problem)
        outcome_fail(&findings->environment, VERDICT_LIBRARIES_FAILED, probe->needs.remedy, "%s",
                     probe->needs.problem);
    /* The bundle's Python sets the same size, so what the driver compiles now is kept for the
     * job. */
    setenv("CUDA_CACHE_MAXSIZE", JIT_CACHE_BYTES, 0);
    host_check(&probe->needs, &findings->host);
    survey(probe);
    if (findings->host.outcome.verdict != VERDICT_PASS ||
        findings->driver.outcome.verdict != VERDICT_PASS)
        return;
    probe->ptx_isa = choose_isa(&probe->needs, &findings->driver);
    if (!take_turns(probe))
        check_gpus(probe);
    turns_finish(&probe->turns, findings);
}
