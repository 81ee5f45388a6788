#include "probe/report.h"

#include <stdio.h>

static void print_gpu(int index, const struct gpu_findings *gpu)
{
    printf("GPU %-4d %s, compute capability %d.%d, %ju MiB: ", index, gpu->name,
           gpu->capability / 10, gpu->capability % 10, (uintmax_t)(gpu->memory_bytes >> 20));
    if (gpu->outcome.verdict == VERDICT_PASS)
        printf("the kernel ran, and all %d words are right\n", gpu->checked_words);
    else
        printf("%s\n", gpu->outcome.problem);
}

void report_text(const struct needs *needs, const struct findings *findings)
{
    const struct driver_findings *driver = &findings->driver;
    printf("Bundle   %s, CUDA %s\n", needs->name,
           needs->cuda_name ? needs->cuda_name : "not included");
    if (driver->cuda)
        printf("Driver   %s, for CUDA %d.%d%s\n", driver->path, driver->cuda / 1000,
               driver->cuda % 1000 / 10,
               driver->minor_compatible ? " (works through minor-version compatibility)" : "");
    for (int i = 0; i < findings->gpu_count; i++)
        print_gpu(i, &findings->gpus[i]);
    const struct outcome *outcome = findings_outcome(findings);
    if (outcome->verdict == VERDICT_PASS)
        puts("Yes: this node's driver ran a kernel for this bundle's CUDA.");
    else
        printf("No (%d): %s.\n%s\n", outcome->verdict, outcome->problem, outcome->remedy);
}
