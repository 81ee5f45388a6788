/* bin/tfbundle-check says whether this node can run this bundle. */

#include "common/bundle.h"
#include "probe/pick.h"
#include "probe/report.h"

enum {
    EXIT_USAGE = 2
};

static const char help[] =
    "Usage: tfbundle-check [OPTIONS]\n"
    "\n"
    "Check this node's system, driver and GPUs against this bundle, by computing on each GPU.\n"
    "\n"
    "Options:\n"
    "  --framework        also have the framework compute on a GPU, through XLA too\n"
    "  --pick             print one free, working GPU, for CUDA_VISIBLE_DEVICES\n"
    "  --job              under a scheduler, say yes only if every granted GPU passes\n"
    "  --cuda VERSION     check the node for this CUDA release, without any bundle\n"
    "  --host             check the node alone, and name the recipes that fit it\n"
    "  --timeout SECONDS  the limit for each step, and a fifth of the framework's (default 60,\n"
    "                     but an hour where the driver must compile the bundle's code)\n"
    "  --json             print the result as JSON\n"
    "  --quiet            print nothing unless the answer is no, and that to standard error\n"
    "\n"
    "TFBUNDLE_CHECK_TIMEOUT=SECONDS and TFBUNDLE_CHECK_JOB=1 stand for those options.\n"
    "\n"
    "Exit status: 0 a GPU passed, 10 no driver, 11 driver too old, 12 no GPU visible\n"
    "or granted, 13 GPU busy, 14 GPU not supported, 15 kernel failed, 16 driver broken or a stub,\n"
    "17 the bundle's libraries or framework failed, 18 glibc or CPU unsuitable,\n"
    "19 NCCL would not use the fast network in a job on several nodes.\n"
    "\n"
    "Examples:\n"
    "  srun --gres=gpu:1 BUNDLE/bin/tfbundle-check --framework\n"
    "  gpu=$(BUNDLE/bin/tfbundle-check --pick) && export CUDA_VISIBLE_DEVICES=$gpu\n";

struct options {
    bool framework, pick, job, host, json, quiet, help;
    const char *cuda, *timeout;
    const char *description; /* `tfbundle check` describes what to check in this file. */
};

/* Returns how many words the option took. */
static int parse_option(char **words, struct options *options)
{
    const struct {
        const char *name;
        bool *flag;
        const char **value;
    } table[] = {
        { "--framework", &options->framework, NULL },
        { "--pick", &options->pick, NULL },
        { "--job", &options->job, NULL },
        { "--host", &options->host, NULL },
        { "--json", &options->json, NULL },
        { "--quiet", &options->quiet, NULL },
        { "--help", &options->help, NULL },
        { "-h", &options->help, NULL },
        { "--cuda", NULL, &options->cuda },
        { "--timeout", NULL, &options->timeout },
        { "--description", NULL, &options->description },
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        size_t length = strlen(table[i].name);
        const char *rest = strncmp(words[0], table[i].name, length) == 0 ? words[0] + length : "?";
        if (table[i].flag && !*rest)
            return *table[i].flag = true;
        if (!table[i].value || (*rest && *rest != '='))
            continue;
        *table[i].value = *rest ? rest + 1 : words[1];
        if (!*table[i].value)
            fail(EXIT_USAGE, "%s needs a value; see 'tfbundle-check --help'", table[i].name);
        return *rest ? 1 : 2;
    }
    fail(EXIT_USAGE, "unknown argument '%s'; see 'tfbundle-check --help'", words[0]);
}

/* "9", "9.0" and "9.0.176" all mean 9.0. */
static const char *release_named(const char *text)
{
    const char *name = format("%d.%d", version_part(text, 0), version_part(text, 1)), *known = "";
    if (text[strspn(text, "0123456789.")] == '\0' && cuda_release_find(name))
        return name;
    for (const struct cuda_release *release = cuda_releases; release->name; release++)
        known = format("%s %s", known, release->name);
    fail(EXIT_USAGE, "--cuda: '%s' is not one of%s", text, known);
}

/* Returns 0 if no limit is set. */
static int read_limit(const char *option)
{
    const char *text = option ? option : value_of("TFBUNDLE_CHECK_TIMEOUT");
    if (!text)
        return 0;
    int seconds = version_part(text, 0);
    if (seconds < 1 || text[strspn(text, "0123456789")])
        fail(EXIT_USAGE, "%s needs a whole number of seconds, not '%s'",
             option ? "--timeout" : "TFBUNDLE_CHECK_TIMEOUT", text);
    return seconds;
}

static struct probe prepare(const struct options *options)
{
    struct probe probe = { .framework = options->framework,
                           .pick = options->pick,
                           .is_reported = options->json || !(options->quiet || options->pick),
                           .for_job = options->job || is_switched_on("TFBUNDLE_CHECK_JOB"),
                           .limit_seconds = read_limit(options->timeout) };
    if (options->description)
        probe.needs = needs_of_description(options->description);
    else if (options->cuda || options->host)
        probe.needs = needs_without_bundle(options->cuda ? release_named(options->cuda) : NULL);
    else
        probe.needs = needs_of_bundle(bundle_root_of(bundle_program()));
    if (options->framework && !probe.needs.framework && !probe.needs.problem)
        fail(EXIT_USAGE, "--framework needs a bundle or an environment that holds TensorFlow, "
                         "PyTorch or JAX");
    /* Older wheels of PyTorch hold their own cuBLAS, and only the framework can compute with it. */
    if (probe.needs.is_environment && probe.needs.framework &&
        needs_find_library(&probe.needs, "libcublas.so") < 0)
        probe.framework = true;
    return probe;
}

/* Prints a value for CUDA_VISIBLE_DEVICES: the GPU that --pick chose, or all that were granted. */
static void print_choice(const struct probe *probe)
{
    const struct findings *findings = probe->findings;
    const char *names = "";
    int count = 0;
    for (int i = 0; i < findings->gpu_count; i++) {
        if (probe->pick ? findings->gpus[i].passed : findings->gpus[i].granted)
            names = format("%s%s%s", names, count++ ? "," : "", pick_name(findings, i));
    }
    if (probe->pick || count < findings->gpu_count)
        puts(names);
}

int main(int argc, char **argv)
{
    struct options options = { 0 };
    for (int i = 1; i < argc;)
        i += parse_option(argv + i, &options);
    if (options.help)
        return fputs(help, stdout) < 0;
    struct probe probe = prepare(&options);
    stages_run(&probe);

    enum verdict verdict = findings_outcome(probe.findings)->verdict;
    if (options.json)
        report_json(stdout, &probe);
    else if (!options.pick && !options.quiet)
        report_text(stdout, &probe);
    else if (verdict != VERDICT_PASS)
        report_text(stderr, &probe);
    else if (options.pick || options.job)
        print_choice(&probe);
    if (fflush(stdout) != 0 && verdict == VERDICT_PASS)
        fail(1, "cannot write the result");
    return (int)verdict;
}
