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
    if (findings->driver.outcome.verdict != VERDICT_PASS)
        return &findings->driver.outcome;
    /* "Busy" means every GPU, so any other failure says more. */
    const struct outcome *chosen = &findings->gpus[0].outcome;
    for (int i = 0; i < findings->gpu_count; i++) {
        const struct outcome *outcome = &findings->gpus[i].outcome;
        if (outcome->verdict == VERDICT_PASS)
            return outcome;
        if (chosen->verdict == VERDICT_BUSY && outcome->verdict != VERDICT_BUSY)
            chosen = outcome;
    }
    return chosen;
}
