#include "common/bundle.h"
#include "common/machine.h"
#include "probe/advice.h"
#include "probe/cuda_api.h"
#include "probe/kernel.h"
#include "probe/network.h"
#include "probe/report.h"

const char *report_compute_mode(int mode)
{
    if (mode == CU_MODE_DEFAULT)
        return "default";
    return mode == CU_MODE_PROHIBITED ? "prohibited" : "exclusive";
}

const char *report_library_path(const struct probe *probe, size_t index)
{
    const char *loaded = probe->findings->libraries[index].path;
    return *loaded || !probe->needs.is_environment ? loaded : probe->needs.paths.items[index];
}

static bool wants_advice(const struct probe *probe)
{
    bool node_alone = !probe->needs.root && !probe->needs.stack.cuda;
    enum verdict verdict = findings_outcome(probe->findings)->verdict;
    return advice_is_possible(probe->findings) &&
           (node_alone || (verdict != VERDICT_PASS && verdict != VERDICT_SLOW_NETWORK));
}

static void row(FILE *out, const char *label, const char *text)
{
    fprintf(out, "%-12s%s\n", label, text);
}

static void print_host(FILE *out, const struct needs *needs, const struct host_findings *host)
{
    const char *cuda = needs->stack.cuda ? format("CUDA %s", needs->stack.cuda) : "no CUDA";
    if (needs->root)
        row(out, needs->is_environment ? "Environment" : "Bundle",
            format("%s, with %s", needs->name, cuda));
    else if (needs->stack.cuda)
        row(out, "Checking", format("for %s, without a bundle", cuda));
    if (host->outcome.verdict != VERDICT_PASS)
        row(out, "Host", format("FAILED: %s", host->outcome.problem));
    else
        row(out, "Host",
            format("%sglibc %s%s%s",
                   strcmp(OWN_MACHINE, "x86_64")
                       ? format(OWN_MACHINE " with %ld KiB pages; ", host->page_bytes >> 10)
                       : "",
                   host->glibc, needs->glibc ? format(" (needs %s)", needs->glibc) : "",
                   *needs->cpu ? format("; the CPU has %s", needs->cpu) : ""));
}

static void print_driver(FILE *out, const struct driver_findings *driver)
{
    row(out, "Driver", *driver->path ? driver->path : "none loaded");
    if (driver->level)
        row(out, "",
            format("supports CUDA %d.%d%s; kernel module %s", driver->level / 1000,
                   driver->level % 1000 / 10,
                   driver->minor_compatible ? ", enough through minor-version compatibility" : "",
                   *driver->module_version ? driver->module_version : "not seen"));
}

static const char *describe_holders(const struct gpu_findings *gpu)
{
    const char *text = gpu->holder_count ? "" : "nobody";
    for (unsigned i = 0; i < gpu->holder_count && i < HOLDER_LIMIT; i++) {
        const struct holder *holder = &gpu->holders[i];
        text = format("%s%s%s (pid %u%s%s%s)", text, i ? ", " : "",
                      *holder->name ? holder->name : "a process", holder->pid,
                      *holder->user ? ", " : "", holder->user,
                      holder->memory_bytes
                          ? format(", %ju MiB", (uintmax_t)(holder->memory_bytes >> 20))
                          : "");
    }
    return gpu->holder_count > HOLDER_LIMIT
               ? format("%s and %u more", text, gpu->holder_count - HOLDER_LIMIT)
               : text;
}

static const char *describe_code(enum gpu_support support)
{
    if (support == SUPPORT_NO_FFT)
        return "not promised: FFTs fail on this GPU with CUDA 11.7's cuFFT";
    if (support == SUPPORT_NOT_PROMISED)
        return "through the driver's JIT, and not promised: cuDNN is older than this GPU";
    return support == SUPPORT_JIT
               ? "through the driver's JIT, so the first start is slow; --framework fills its cache"
               : gpu_support_name(support);
}

static void print_gpu(FILE *out, const struct probe *probe, int index)
{
    const struct gpu_findings *gpu = &probe->findings->gpus[index];
    row(out, format("GPU %d", index),
        format("%s, compute capability %d.%d, %ju MiB%s, %s mode", gpu->name, gpu->capability / 10,
               gpu->capability % 10, (uintmax_t)(gpu->memory_bytes >> 20),
               gpu->is_coherent ? " coherent with the CPU" : "",
               report_compute_mode(gpu->compute_mode)));
    row(out, "",
        format("nvidia-smi's %s, bus %s%s%s",
               gpu->smi_index < 0 ? "number unknown" : format("GPU %d", gpu->smi_index),
               gpu->bus_id, *gpu->uuid ? ", " : "", gpu->uuid));
    if (gpu->holders_known)
        row(out, "  used by", describe_holders(gpu));
    if (probe->needs.stack.cuda && gpu->capability)
        row(out, "  code", describe_code(gpu->support));
    if (gpu->baseline_passed)
        row(out, "  kernel",
            format("right at PTX " KERNEL_BASELINE_ISA "%s",
                   gpu->bundle_isa_passed ? format(" and %s", probe->ptx_isa) : ""));
    if (gpu->sgemm_passed)
        row(out, "  cuBLAS", "SGEMM matches the CPU");
    if (gpu->convolution_passed)
        row(out, "  cuDNN", "convolution matches the CPU");
    if (*gpu->framework)
        row(out, "  framework", gpu->framework);
    if (gpu->outcome.verdict != VERDICT_PASS)
        row(out, gpu->granted ? "  FAILED" : "  not tried", gpu->outcome.problem);
}

static void print_libraries(FILE *out, const struct probe *probe)
{
    const struct needs *needs = &probe->needs;
    const char *label = "Libraries", *root = needs->is_environment ? "ENV" : "BUNDLE";
    size_t length = needs->root ? strlen(needs->root) : 0;
    for (size_t i = 0; i < needs->libraries.count; i++) {
        const char *path = report_library_path(probe, i);
        if (!*path)
            continue;
        bool inside = length && strncmp(path, needs->root, length) == 0 && path[length] == '/';
        row(out, label,
            format("%-24s %s%s", needs->libraries.items[i], inside ? root : "",
                   path + (inside ? length : 0)));
        label = "";
    }
}

static void print_network(FILE *out, const struct network_findings *network)
{
    if (*network->unknown)
        row(out, "Network", format("NCCL's choice is unknown: %s", network->unknown));
    else if (network_is_tcp(network->used))
        row(out, "Network",
            format("NCCL will use TCP%s%s", *network->fabric ? ", and not this node's " : "",
                   network->fabric));
    else if (*network->used)
        row(out, "Network", format("NCCL will use %s", network->used));
}

static void print_advice(FILE *out, const struct probe *probe)
{
    static const char *const remarks[SUPPORT_NOT_PROMISED + 1] = {
        [SUPPORT_UNMEASURED] = " (not measured)",
        [SUPPORT_JIT] = " (slow first start)",
        [SUPPORT_NOT_PROMISED] = " (not promised)"
    };
    const char *names = "";
    for (const struct catalogue_entry *entry = catalogue_of(OWN_MACHINE); entry->recipe; entry++) {
        enum gpu_support support = advice_for(entry, probe->findings);
        if (support <= SUPPORT_NOT_PROMISED)
            names = format("%s%s%s%s", names, *names ? ", " : "", entry->recipe,
                           remarks[support] ? remarks[support] : "");
    }
    fprintf(out, "Built-in recipes that fit this node: %s\n", *names ? names : "none");
}

void report_text(FILE *out, const struct probe *probe)
{
    const struct findings *findings = probe->findings;
    print_host(out, &probe->needs, &findings->host);
    print_driver(out, &findings->driver);
    const char *passed = "";
    for (int i = 0; i < findings->gpu_count; i++) {
        print_gpu(out, probe, i);
        if (findings->gpus[i].passed)
            passed = format("%s%s%d", passed, *passed ? ", " : "", i);
    }
    print_libraries(out, probe);
    print_network(out, &findings->network);

    const struct outcome *outcome = findings_outcome(findings);
    const char *where = "";
    for (int i = 0; findings->gpu_count > 1 && i < findings->gpu_count; i++) {
        if (outcome == &findings->gpus[i].outcome)
            where =
                format("%s; on GPU %d, ",
                       *passed ? "a job needs every GPU that it was granted" : "no GPU passed", i);
    }
    if (outcome->verdict == VERDICT_PASS)
        fprintf(out, "\nYes: GPU %s passed.\n", passed);
    else
        fprintf(out, "\nNo (exit status %d): %s%s.\n%s\n", outcome->verdict, where,
                outcome->problem, outcome->remedy);
    if (probe->needs.problem && outcome != &findings->environment)
        fprintf(out, "Apart from that, %s.\n%s\n", probe->needs.problem, probe->needs.remedy);
    if (wants_advice(probe))
        print_advice(out, probe);
}
