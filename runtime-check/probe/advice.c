#include "probe/advice.h"

#include "probe/driver.h"
#include "probe/host.h"

bool advice_is_possible(const struct findings *findings)
{
    enum verdict verdict = findings->driver.outcome.verdict;
    return findings->gpu_count > 0 &&
           (verdict == VERDICT_PASS || verdict == VERDICT_DRIVER_TOO_OLD);
}

enum gpu_support advice_for(const struct catalogue_entry *entry, const struct findings *findings)
{
    const struct driver_findings *driver = &findings->driver;
    enum gpu_support best = SUPPORT_NO_CODE;
    if (version_compare(findings->host.glibc, entry->glibc) < 0 ||
        (entry->needs_avx && *host_missing_cpu_flags("avx")) ||
        driver_fit_for(driver, &entry->stack) == DRIVER_TOO_OLD)
        return best;
    for (int i = 0; i < findings->gpu_count; i++) {
        const struct gpu_code *code = NULL;
        const struct gpu_row *row = gpu_table_find(findings->gpus[i].capability);
        if (driver_branch(driver) < row->first_branch || driver_branch(driver) > row->last_branch)
            continue;
        enum gpu_support support =
            gpu_support_of(&entry->stack, findings->gpus[i].capability, driver->level, &code);
        best = support < best ? support : best;
    }
    return best;
}
