#include "probe/findings.h"

#include <stdarg.h>
#include <stdio.h>

bool outcome_fail(struct outcome *outcome, enum verdict verdict, const char *remedy,
                  const char *problem, ...)
{
    va_list values;
    va_start(values, problem);
    vsnprintf(outcome->problem, sizeof(outcome->problem), problem, values);
    va_end(values);
    snprintf(outcome->remedy, sizeof(outcome->remedy), "%s", remedy);
    outcome->verdict = verdict;
    return false;
}

bool outcome_full(struct outcome *outcome)
{
    return outcome_fail(outcome, VERDICT_BUSY, WAIT_FOR_GPU,
                        "other processes have filled the GPU's memory");
}

/* Of two failed GPUs, a granted one is reported, or else the one that failed earlier. */
static const struct gpu_findings *more_telling(const struct gpu_findings *first,
                                               const struct gpu_findings *second)
{
    if (!first || first->granted != second->granted)
        return first && first->granted ? first : second;
    return second->stage < first->stage ? second : first;
}

const struct outcome *findings_outcome(const struct findings *findings)
{
    static const struct outcome untried = { VERDICT_NO_GPU, "no GPU was tried",
                                            ASK_ADMINISTRATORS };
    if (findings->host.outcome.verdict != VERDICT_PASS)
        return &findings->host.outcome;
    if (findings->driver.outcome.verdict != VERDICT_PASS)
        return &findings->driver.outcome;
    if (findings->environment.verdict != VERDICT_PASS)
        return &findings->environment;
    const struct gpu_findings *passed = NULL, *earliest = NULL, *blocking = NULL;
    for (const struct gpu_findings *gpu = findings->gpus;
         gpu < findings->gpus + findings->gpu_count; gpu++) {
        if (gpu->passed && !passed)
            passed = gpu;
        if (gpu->outcome.verdict == VERDICT_PASS)
            continue;
        earliest = more_telling(earliest, gpu);
        /* Another rank of the same job may have started on its own GPU already. */
        if (gpu->granted && !(gpu->outcome.verdict == VERDICT_BUSY && gpu->used_by_job))
            blocking = more_telling(blocking, gpu);
    }
    if (findings->needs_every_gpu && blocking)
        return &blocking->outcome;
    if (passed)
        return findings->network.outcome.verdict ? &findings->network.outcome : &passed->outcome;
    return earliest ? &earliest->outcome : &untried;
}
