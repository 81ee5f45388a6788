#include "probe/endings.h"

#include "common/bundle.h"
#include "probe/gpu.h"

static bool is_hang(const char *ending)
{
    return starts_with(ending, "hung");
}

/* An MPS daemon serves one user at a time, and queues the others' clients until that one is done
 * (the manual page of nvidia-cuda-mps-control). */
static const char *driver_remedy(const char *ending)
{
    return is_hang(ending) ? "If the node runs MPS, its server may be serving another user; wait "
                             "for that. Otherwise try another node, and show this message to the "
                             "administrators."
                           : ASK_ADMINISTRATORS;
}

void endings_explain_survey(const char *ending, struct outcome *outcome)
{
    outcome_fail(outcome, VERDICT_DRIVER_BROKEN, driver_remedy(ending), "the driver %s", ending);
}

bool endings_may_compile(const struct gpu_findings *gpu)
{
    return gpu->support == SUPPORT_JIT || gpu->support == SUPPORT_NOT_PROMISED;
}

static const char *late_remedy(const struct needs *needs, const char *ending, enum gpu_stage stage,
                               const struct gpu_findings *gpu)
{
    if (is_hang(ending) && endings_may_compile(gpu))
        return "The driver may still be compiling the code for this GPU, which can take half an "
               "hour once. Run again with --timeout 3600, or TFBUNDLE_CHECK_TIMEOUT=3600.";
    if (is_hang(ending))
        return "On slow storage, raise the limit with --timeout or TFBUNDLE_CHECK_TIMEOUT.";
    if (stage == STAGE_FRAMEWORK && !needs->is_environment)
        return "Run share/tfbundle/check_framework.py with the bundle's Python to see its whole "
               "log.";
    return needs->remedy;
}

void endings_explain_stage(const struct needs *needs, const struct child *child, const char *ending,
                           enum gpu_stage stage, struct gpu_findings *gpu)
{
    const char *said = child_last_line(child), *quote = *said ? format(": %s", said) : "";
    const char *before =
        gpu->outcome.verdict == VERDICT_PASS ? "" : format("%s; then ", gpu->outcome.problem);
    if (gpu->stage != stage) {
        outcome_fail(&gpu->outcome, VERDICT_DRIVER_BROKEN, driver_remedy(ending),
                     "the driver %s while opening the GPU%s", ending, quote);
    } else if (stage == STAGE_KERNEL) {
        outcome_fail(&gpu->outcome, VERDICT_KERNEL_FAILED, ASK_ADMINISTRATORS,
                     "the driver %s while running the kernel%s", ending, quote);
    } else {
        outcome_fail(&gpu->outcome, VERDICT_LIBRARIES_FAILED,
                     late_remedy(needs, ending, stage, gpu), "%sthe %s %s%s", before,
                     stage == STAGE_FRAMEWORK ? "framework" : "libraries", ending, quote);
        if (!is_hang(ending))
            gpu_blame_memory(gpu);
    }
}
