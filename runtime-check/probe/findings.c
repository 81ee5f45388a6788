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

const struct outcome *findings_outcome(const struct findings *findings)
{
    static const struct outcome untried = { VERDICT_NO_GPU, "no GPU was tried",
                                            ASK_ADMINISTRATORS };
    if (findings->host.outcome.verdict != VERDICT_PASS)
        return &findings->host.outcome;
    if (findings->driver.outcome.verdict != VERDICT_PASS)
        return &findings->driver.outcome;
    const struct gpu_findings *earliest = NULL;
    for (const struct gpu_findings *gpu = findings->gpus;
         gpu < findings->gpus + findings->gpu_count; gpu++) {
        if (gpu->passed)
            return &gpu->outcome;
        if (gpu->outcome.verdict != VERDICT_PASS && (!earliest || gpu->stage < earliest->stage))
            earliest = gpu;
    }
    return earliest ? &earliest->outcome : &untried;
}
