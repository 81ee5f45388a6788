#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/cores.h"
#include "commands/command.h"
#include "formats/json.h"

enum {
    JOBS_LIMIT = 256
};

const struct option_spec option_specs[OPTION_COUNT] = {
    [OPTION_OUTPUT] = { "--output", 'o', "DIR", "the folder to write" },
    [OPTION_FROM] = { "--from", 0, "DIR", "take files from this flat folder first" },
    [OPTION_OFFLINE] = { "--offline", 0, NULL, "never use the network" },
    [OPTION_CUDA_FROM] = { "--cuda-from", 0, "DIR",
                           "copy the site's CUDA or cuDNN in place of NVIDIA's files; may be "
                           "repeated" },
    [OPTION_CACHE] = { "--cache", 0, "DIR",
                       "the store of downloads (else TFBUNDLE_CACHE, else ~/.cache/tfbundle)" },
    [OPTION_DEV] = { "--dev", 0, NULL, "keep the headers, to compile custom ops" },
    [OPTION_NO_BYTECODE] = { "--no-bytecode", 0, NULL,
                             "do not precompile Python files; imports get slower" },
    [OPTION_NO_SMOKE] = { "--no-smoke", 0, NULL, "skip the recipe's smoke test" },
    [OPTION_NO_SPACE_CHECK] = { "--no-space-check", 0, NULL,
                                "go on even if the estimate does not fit" },
    [OPTION_KEEP_FAILED] = { "--keep-failed", 0, NULL,
                             "after a failure, keep the work and a report in DIR.failed" },
    [OPTION_FORCE] = { "--force", 0, NULL, "replace what is there already" },
    [OPTION_JOBS] = { "--jobs", 'j', "N", "threads to use (default: the cores, at most 8)" },
    [OPTION_WITH] = { "--with", 0, "PACKAGE",
                      "add a requirement or a local wheel; may be repeated" },
    [OPTION_UPGRADE] = { "--upgrade", 'U', NULL, "take the newest versions that fit" },
    [OPTION_UPGRADE_PACKAGE] = { "--upgrade-package", 'P', "NAME",
                                 "let this pin move; may be repeated" },
    [OPTION_LEAVE_UNPINNED] = { "--leave-unpinned", 0, NULL,
                                "do not download files that have no checksum; build then refuses" },
    [OPTION_TENSORFLOW] = { "--tensorflow", 0, "[VERSION]",
                            "TensorFlow, by default the newest that fits" },
    [OPTION_TORCH] = { "--torch", 0, "[VERSION]", "PyTorch" },
    [OPTION_JAX] = { "--jax", 0, "[VERSION]", "JAX" },
    [OPTION_PYTHON] = { "--python", 0, "VERSION", "another Python than the stack's usual one" },
    [OPTION_LIKE] = { "--like", 0, "RECIPE", "extend this recipe" },
    [OPTION_REQUIREMENTS] = { "--requirements", 'r', "FILE",
                              "add a requirements.txt; may be repeated" },
    [OPTION_ENVIRONMENT] = { "--environment", 'f', "FILE", "add a conda environment.yml" },
    [OPTION_GLIBC] = { "--glibc", 0, "VERSION", "the node's glibc, such as 2.17" },
    [OPTION_DRIVER] = { "--driver", 0, "VERSION", "the node's driver, such as 470.82" },
    [OPTION_GPU] = { "--gpu", 0, "CAPABILITY", "the GPU's compute capability, such as 7.0" },
    [OPTION_CUDA] = { "--cuda", 0, "VERSION", "check for this CUDA release, without any bundle" },
    [OPTION_FRAMEWORK] = { "--framework", 0, NULL, "also have the framework compute on a GPU" },
    [OPTION_PICK] = { "--pick", 0, NULL, "print one free, working GPU, for CUDA_VISIBLE_DEVICES" },
    [OPTION_TIMEOUT] = { "--timeout", 0, "SECONDS", "the limit for each step (default 60)" },
    [OPTION_NAME] = { "--name", 0, "NAME", "another name than the bundle's own" },
    [OPTION_LIST] = { "--list", 0, NULL, "list the versions" },
    [OPTION_ROLLBACK] = { "--rollback", 0, NULL, "make the previous version current again" },
    [OPTION_TO] = { "--to", 0, "ID", "with --rollback: this version" },
    [OPTION_PRUNE] = { "--prune", 0, NULL, "remove every version but the current one" },
    [OPTION_KEEP] = { "--keep", 0, "N", "with --prune: also keep this many earlier ones" },
    [OPTION_OUTPUT_FILE] = { "--output", 'o', "FILE", "the file to write" },
    [OPTION_LUA] = { "--lua", 0, NULL, "modulefile: Lua for Lmod, in place of Tcl" },
    [OPTION_SBATCH] = { "--sbatch", 0, "OPTION",
                        "sbatch: add an #SBATCH line, such as time=2:00:00; may be repeated" },
    [OPTION_JUPYTER] = { "--jupyter", 0, NULL,
                         "sbatch: start JupyterLab, and print the SSH tunnel" },
    [OPTION_INSTALL] = { "--install", 0, NULL, "kernel: write it where your Jupyter looks" },
    [OPTION_FORMAT] = { "--format", 0, "FORMAT",
                        "tar, squashfs, oci, sif or def (default: by the file's name)" },
    [OPTION_COMPRESSION] = { "--compression", 0, "KIND",
                             "gzip (the default) or zstd; tar goes by the file's name" },
    [OPTION_BASE] = { "--base", 0, "PATH",
                      "the image's base: a root file system, as a folder or tar, or an OCI "
                      "archive" },
    [OPTION_LINK] = { "--link", 0, NULL,
                      "keep unpacked files in the store, and hard-link them read-only" },
    [OPTION_REPAIR] = { "--repair", 0, NULL, "restore what differs, and move added files aside" },
    [OPTION_RECIPE] = { "--recipe", 0, "RECIPE",
                        "with --repair: its recipe, if the bundle's own copy is lost" },
    [OPTION_OLDER_THAN] = { "--older-than", 0, "DAYS",
                            "with prune: keep what was used more recently" },
    [OPTION_JSON] = { "--json", 0, NULL, "print the result as JSON" },
    [OPTION_HELP] = { "--help", 'h', NULL, "print this help" },
};

struct list command_options(struct arena *arena, const struct command *command)
{
    struct list specs = { 0 };
    for (const enum option_id *option = command->options; *option != OPTION_END; option++)
        list_add(arena, &specs, &option_specs[*option]);
    list_add_all(arena, &specs, &option_specs[OPTION_JSON], &option_specs[OPTION_HELP], NULL);
    return specs;
}

bool args_has(const struct args *args, enum option_id option)
{
    return args->values[option].count > 0;
}

const char *args_value(const struct args *args, enum option_id option)
{
    const struct list *values = &args->values[option];
    return values->count ? values->items[values->count - 1] : NULL;
}

void args_print_json(const struct args *args, const struct json *result)
{
    fputs(json_print(args->arena, result), stdout);
    *args->printed_result = true;
}

static bool is_version(const char *word)
{
    return word && (isdigit((unsigned char)*word) || strspn(word, "<>=~!") > 0 ||
                    text_equal(word, "latest"));
}

/* Returns how many words the option took, or -1. Abbreviations are not accepted: a later option
 * could make one ambiguous. */
static int parse_option(const struct list *specs, char **words, struct args *args,
                        struct error *err)
{
    const char *word = words[0];
    bool is_long = word[1] == '-';
    const char *name = arena_slice(args->arena, word, is_long ? strcspn(word, "=") : 2);
    const char *attached = word[strlen(name)] ? word + strlen(name) + is_long : NULL;
    struct list names = { 0 };
    for (size_t i = 0; i < specs->count; i++) {
        const struct option_spec *spec = specs->items[i];
        list_add(args->arena, &names, spec->name);
        if (is_long ? !text_equal(name, spec->name) : word[1] != spec->letter)
            continue;
        if (!spec->value && attached)
            return error_usage(err, "%s takes no value", spec->name);
        if (text_equal(spec->value, "[VERSION]") && !attached && !is_version(words[1])) {
            list_add(args->arena, &args->values[spec - option_specs], "");
            return 1;
        }
        const char *value = !spec->value ? word : attached ? attached : words[1];
        bool takes_options = spec == &option_specs[OPTION_SBATCH];
        if (!value || !*value ||
            (spec->value && !attached && !takes_options && text_after(value, "--")))
            return error_usage(err, "%s needs a value: %s %s", name, name, spec->value);
        list_add(args->arena, &args->values[spec - option_specs], value);
        return spec->value && !attached ? 2 : 1;
    }
    return error_usage(err, "unknown option '%s'%s", is_long ? name : word,
                       text_suggest(args->arena, is_long ? name : word, &names));
}

int args_number(const struct args *args, enum option_id option, long least, long most, long *out,
                struct error *err)
{
    const struct option_spec *spec = &option_specs[option];
    const char *text = args_value(args, option);
    char *end = NULL;
    if (text && ((*out = strtol(text, &end, 10)) < least || *out > most || *end))
        return error_usage(err, "%s needs a number from %ld to %ld, not '%s'",
                           spec->letter ? arena_format(args->arena, "-%c", spec->letter)
                                        : spec->name,
                           least, most, text);
    return 0;
}

static int parse_jobs(struct args *args, struct error *err)
{
    long jobs = (long)cores_default_jobs();
    int result = args_number(args, OPTION_JOBS, 1, JOBS_LIMIT, &jobs, err);
    args->jobs = (size_t)jobs;
    return result;
}

int args_parse(const struct command *command, char **words, struct args *args, struct error *err)
{
    struct list specs = command_options(args->arena, command);
    bool options_ended = false;
    for (int taken = 1; *words; words += taken) {
        taken = 1;
        if (!options_ended && text_equal(*words, "--"))
            options_ended = true;
        else if (!options_ended && (*words)[0] == '-' && (*words)[1])
            taken = parse_option(&specs, words, args, err);
        else if (!args->operand && command->operand)
            args->operand = *words;
        else if (!args->second_operand && command->second_operand)
            args->second_operand = *words;
        else if (command->rest)
            list_add(args->arena, &args->rest, *words);
        else
            return error_usage(err, "unexpected argument '%s'", *words);
        if (taken < 0)
            return -1;
    }
    bool lacking =
        args->operand ? !*args->operand : command->operand && !command->operand_is_optional;
    if (lacking && !args_has(args, OPTION_HELP))
        return error_usage(err, "'%s' needs a %s", command->name, command->operand);
    if (command->second_operand && !command->second_is_optional &&
        !(args->second_operand && *args->second_operand) && !args_has(args, OPTION_HELP))
        return error_usage(err, "'%s' needs a %s after the %s", command->name,
                           command->second_operand, command->operand);
    return parse_jobs(args, err);
}
