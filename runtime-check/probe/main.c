/* bin/tfbundle-check: says whether this node can run this bundle. */
#include <stdlib.h>
#include <string.h>

#include "common/bundle.h"
#include "probe/pick.h"
#include "probe/report.h"

enum {
    EXIT_USAGE = 2,
    DEFAULT_SECONDS = 60
};

static const char help[] =
    "Usage: tfbundle-check [OPTIONS]\n"
    "\n"
    "Check this node's system, driver and GPUs against this bundle, by computing on each GPU.\n"
    "\n"
    "Options:\n"
    "  --framework        also have the framework compute on a GPU, through XLA too\n"
    "  --pick             print one free, working GPU, for CUDA_VISIBLE_DEVICES\n"
    "  --cuda VERSION     check the node for this CUDA release, without any bundle\n"
    "  --host             check the node alone, and name the recipes that fit it\n"
    "  --timeout SECONDS  the limit for each step (default 60; five times that for the framework)\n"
    "  --json             print the result as JSON\n"
    "  --quiet            print nothing unless the answer is no, and that to standard error\n"
    "\n"
    "Exit status: 0 a GPU passed, 10 no driver, 11 driver too old, 12 no GPU visible,\n"
    "13 every GPU busy, 14 GPU not supported, 15 kernel failed, 16 driver broken or a stub,\n"
    "17 the bundle's libraries or framework failed, 18 glibc or CPU too old.\n"
    "\n"
    "Examples:\n"
    "  srun --gres=gpu:1 BUNDLE/bin/tfbundle-check --framework\n"
    "  gpu=$(BUNDLE/bin/tfbundle-check --pick) && export CUDA_VISIBLE_DEVICES=$gpu\n";

struct options {
    bool framework, pick, host, json, quiet, help;
    const char *cuda, *timeout;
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
        { "--host", &options->host, NULL },
        { "--json", &options->json, NULL },
        { "--quiet", &options->quiet, NULL },
        { "--help", &options->help, NULL },
        { "-h", &options->help, NULL },
        { "--cuda", NULL, &options->cuda },
        { "--timeout", NULL, &options->timeout },
    };
    for (size_t i = 0; i < sizeof(table) / sizeof(table[0]); i++) {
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

static struct probe prepare(const struct options *options)
{
    struct probe probe = { .framework = options->framework,
                           .pick = options->pick,
                           .limit_seconds = DEFAULT_SECONDS };
    if (options->timeout) {
        probe.limit_seconds = version_part(options->timeout, 0);
        if (probe.limit_seconds < 1 || options->timeout[strspn(options->timeout, "0123456789")])
            fail(EXIT_USAGE, "--timeout needs a whole number of seconds, not '%s'",
                 options->timeout);
    }
    if (options->cuda || options->host)
        probe.needs = needs_without_bundle(options->cuda ? release_named(options->cuda) : NULL);
    else
        probe.needs = needs_read(bundle_root_of(bundle_program()));
    if (options->framework && !probe.needs.framework)
        fail(EXIT_USAGE, "--framework needs a bundle that holds TensorFlow, PyTorch or JAX");
    return probe;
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
    for (int i = 0; options.pick && !options.json && i < probe.findings->gpu_count; i++) {
        if (probe.findings->gpus[i].passed)
            puts(pick_name(probe.findings, i));
    }
    if (fflush(stdout) != 0 && verdict == VERDICT_PASS)
        fail(1, "cannot write the result");
    return (int)verdict;
}
