/* bin/tfbundle-check: says whether this node can run this bundle. */
#include <stdio.h>
#include <stdlib.h>

#include "common/bundle.h"
#include "probe/child.h"
#include "probe/gpu.h"
#include "probe/report.h"

enum {
    EXIT_USAGE = 2,
    LIMIT_SECONDS = 60
};

static const char help[] =
    "Usage: tfbundle-check\n"
    "\n"
    "Load this node's NVIDIA driver, run a kernel on each GPU and check its result.\n"
    "\n"
    "Exit status: 0 a GPU passed, 10 no driver, 11 driver too old, 12 no GPU visible,\n"
    "13 every GPU busy, 14 GPU not supported, 15 kernel failed, 16 driver broken.\n"
    "\n"
    "Example:\n"
    "  srun --gres=gpu:1 BUNDLE/bin/tfbundle-check\n";

struct probe {
    struct needs needs;
    struct findings *findings;
    int index;
};

static void survey(void *context)
{
    struct probe *probe = context;
    struct cuda cuda;
    if (driver_open(&cuda, &probe->needs, &probe->findings->driver))
        driver_list_gpus(&cuda, probe->findings);
}

static void try_gpu(void *context)
{
    struct probe *probe = context;
    struct cuda cuda;
    struct driver_findings again = { 0 };
    if (driver_open(&cuda, &probe->needs, &again))
        gpu_try(&cuda, &probe->needs, probe->findings, probe->index);
    else
        probe->findings->gpus[probe->index].outcome = again.outcome;
}

int main(int argc, char **argv)
{
    if (argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
        return fputs(help, stdout) < 0;
    if (argc > 1)
        fail(EXIT_USAGE, "unknown argument '%s'; see 'tfbundle-check --help'", argv[1]);
    struct probe probe = { needs_read(bundle_root_of(bundle_program())),
                           child_shared_memory(sizeof(struct findings)), 0 };
    struct findings *findings = probe.findings;
    const char *remedy = "Try another node, and show this message to the administrators.";
    /* A cached binary would hide a broken JIT compiler. */
    setenv("CUDA_CACHE_DISABLE", "1", 1);

    const char *ending = child_run(survey, &probe, LIMIT_SECONDS);
    if (ending) {
        findings->gpu_count = 0;
        outcome_fail(&findings->driver.outcome, VERDICT_DRIVER_BROKEN, remedy, "the driver %s",
                     ending);
    }
    for (; probe.index < findings->gpu_count; probe.index++) {
        struct outcome *outcome = &findings->gpus[probe.index].outcome;
        if (outcome->verdict == VERDICT_PASS &&
            (ending = child_run(try_gpu, &probe, LIMIT_SECONDS)))
            outcome_fail(outcome, VERDICT_KERNEL_FAILED, remedy,
                         "the driver %s while running the kernel", ending);
    }
    report_text(&probe.needs, findings);
    return (int)findings_outcome(findings)->verdict;
}
