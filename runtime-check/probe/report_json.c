#include "common/bundle.h"
#include "common/machine.h"
#include "probe/advice.h"
#include "probe/kernel.h"
#include "probe/pick.h"
#include "probe/report.h"

/* Returns the length of the UTF-8 sequence at `at`, or 0 if it is not one. */
static int sequence_length(const unsigned char *at)
{
    if (*at < 0xc2 || *at > 0xf4)
        return *at < 0x80;
    int length = 2 + (*at >= 0xe0) + (*at >= 0xf0);
    for (int i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    }
    return length;
}

/* Unknown values, NULL or empty, become null. */
static const char *quoted(const char *text)
{
    if (!text || !*text)
        return "null";
    char *result = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&result, &size);
    if (!out)
        fail(1, "out of memory");
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int length = sequence_length(at);
        if (length == 0 || *at < ' ' || *at == '"' || *at == '\\')
            fprintf(out, "\\u%04x", length ? *at : 0xfffdU);
        else
            fwrite(at, 1, (size_t)length, out);
        at += length ? length : 1;
    }
    fputc('"', out);
    fclose(out);
    return result;
}

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static const char *outcome_members(const struct outcome *outcome)
{
    return format("\"exit_code\": %d, \"problem\": %s, \"remedy\": %s", outcome->verdict,
                  quoted(outcome->problem), quoted(outcome->remedy));
}

static const char *holders_of(const struct gpu_findings *gpu)
{
    const char *list = "";
    for (unsigned i = 0; i < gpu->holder_count && i < HOLDER_LIMIT; i++) {
        const struct holder *holder = &gpu->holders[i];
        list = format("%s%s{\"pid\": %u, \"name\": %s, \"user\": %s, \"memory\": %ju}", list,
                      i ? ", " : "", holder->pid, quoted(holder->name), quoted(holder->user),
                      (uintmax_t)holder->memory_bytes);
    }
    return gpu->holders_known ? format("[%s]", list) : "null";
}

static void print_gpu(FILE *out, const struct probe *probe, int index)
{
    const struct gpu_findings *gpu = &probe->findings->gpus[index];
    fprintf(out,
            "%s\n    {\"index\": %d, \"smi_index\": %s, \"select\": %s, \"name\": %s, \"uuid\": "
            "%s, \"bus_id\": %s,",
            index ? "," : "", index, gpu->smi_index < 0 ? "null" : format("%d", gpu->smi_index),
            quoted(pick_name(probe->findings, index)), quoted(gpu->name), quoted(gpu->uuid),
            quoted(gpu->bus_id));
    fprintf(out,
            "\n     \"capability\": \"%d.%d\", \"memory\": %ju, \"compute_mode\": \"%s\", "
            "\"holders\": %s,",
            gpu->capability / 10, gpu->capability % 10, (uintmax_t)gpu->memory_bytes,
            report_compute_mode(gpu->compute_mode), holders_of(gpu));
    fprintf(out,
            "\n     \"code\": %s, \"kernels\": [%s%s], \"sgemm\": %s, \"convolution\": %s, "
            "\"framework\": %s,",
            quoted(gpu->capability ? gpu_support_name(gpu->support) : NULL),
            gpu->baseline_passed ? "\"" KERNEL_BASELINE_ISA "\"" : "",
            gpu->bundle_isa_passed ? format(", %s", quoted(probe->ptx_isa)) : "",
            truth(gpu->sgemm_passed), truth(gpu->convolution_passed), quoted(gpu->framework));
    fprintf(out, "\n     \"granted\": %s, \"ok\": %s, %s}", truth(gpu->granted), truth(gpu->passed),
            outcome_members(&gpu->outcome));
}

static const char *recipes_for(const struct findings *findings)
{
    const char *list = "";
    for (const struct catalogue_entry *entry = catalogue_of(OWN_MACHINE); entry->recipe; entry++) {
        enum gpu_support support = advice_for(entry, findings);
        if (support <= SUPPORT_NOT_PROMISED)
            list = format("%s%s{\"name\": %s, \"code\": %s%s}", list, *list ? ", " : "",
                          quoted(entry->recipe), quoted(gpu_support_name(support)),
                          support == SUPPORT_NOT_PROMISED ? ", \"promised\": false" : "");
    }
    return advice_is_possible(findings) ? format("[%s]", list) : "null";
}

void report_json(FILE *out, const struct probe *probe)
{
    const struct needs *needs = &probe->needs;
    const struct findings *findings = probe->findings;
    const struct driver_findings *driver = &findings->driver;
    const struct outcome *outcome = findings_outcome(findings);
    fprintf(out, "{\n  \"ok\": %s, %s,\n", truth(outcome->verdict == VERDICT_PASS),
            outcome_members(outcome));
    fprintf(out, "  \"bundle\": %s, \"cuda\": %s,\n",
            quoted(needs->is_environment ? NULL : needs->root), quoted(needs->stack.cuda));
    if (needs->is_environment)
        fprintf(out, "  \"environment\": {\"path\": %s, \"framework\": %s, %s},\n",
                quoted(needs->root), quoted(needs->framework),
                outcome_members(&findings->environment));
    fprintf(out,
            "  \"host\": {\"platform\": \"" OWN_MACHINE
            "\", \"page_size\": %ld,\n    \"glibc\": %s, \"needs_glibc\": %s, \"needs_cpu\": %s, "
            "%s},\n",
            findings->host.page_bytes, quoted(findings->host.glibc), quoted(needs->glibc),
            quoted(needs->cpu), outcome_members(&findings->host.outcome));
    fprintf(
        out,
        "  \"driver\": {\"library\": %s, \"version\": %s, \"kernel_module\": %s, \"cuda\": %s,\n",
        quoted(driver->path), quoted(driver->version), quoted(driver->module_version),
        quoted(driver->level ? format("%d.%d", driver->level / 1000, driver->level % 1000 / 10)
                             : NULL));
    fprintf(out, "    \"minor_version_compatibility\": %s, %s},\n  \"gpus\": [",
            truth(driver->minor_compatible), outcome_members(&driver->outcome));
    for (int i = 0; i < findings->gpu_count; i++)
        print_gpu(out, probe, i);
    fprintf(out, "],\n  \"libraries\": [");
    for (size_t i = 0; i < needs->libraries.count; i++)
        fprintf(out, "%s\n    {\"name\": %s, \"path\": %s}", i ? "," : "",
                quoted(needs->libraries.items[i]), quoted(report_library_path(probe, i)));
    fprintf(out, "],\n  \"network\": {\"fabric\": %s, \"nccl\": %s, %s},\n",
            quoted(findings->network.fabric), quoted(findings->network.used),
            outcome_members(&findings->network.outcome));
    fprintf(out, "  \"recipes\": %s\n}\n", recipes_for(findings));
}
