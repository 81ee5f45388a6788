#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "audit/environment_needs.h"
#include "base/embedded.h"
#include "base/file.h"
#include "bundle/manifest.h"
#include "bundle/overlay.h"
#include "cli/command.h"

/* Returns a descriptor for reading. Kernels before 3.17 have no memfd, and some forbid running
 * one. */
static int write_nameless(struct bytes content, bool in_memory, int flags, struct error *err)
{
    const char *folder = text_from_environment("TMPDIR");
    auto_free char *path = text_format("%s/tfbundle-check-XXXXXX", folder ? folder : "/tmp");
    auto_close int fd =
        in_memory ? (int)syscall(SYS_memfd_create, "tfbundle-check", 0) : mkstemp(path);
    if (fd < 0)
        return error_errno(err, "cannot create '%s'", path);
    if (!in_memory)
        unlink(path);
    if (fd_write_all(fd, content.data, content.size, err) < 0)
        return -1;
    /* A file that is open for writing cannot be run. */
    auto_free char *again = text_format("/proc/self/fd/%d", fd);
    int readable = fchmod(fd, 0700) < 0 ? -1 : open(again, O_RDONLY | flags);
    return readable < 0 ? error_errno(err, "cannot prepare the probe") : readable;
}

/* `description` is that of an environment, or NULL for the node alone. */
static int run_without_bundle(struct arena *arena, const struct texts *options,
                              const char *description, struct error *err)
{
    struct bytes text = { description, description ? strlen(description) : 0 };
    for (int attempt = 0; attempt < 2; attempt++) {
        auto_close int probe =
            write_nameless(embedded_find("runtime/host-check"), attempt == 0, O_CLOEXEC, err);
        auto_close int input = description ? write_nameless(text, attempt == 0, 0, err) : -1;
        struct texts argv = { 0 };
        LIST_EXTEND(arena, &argv, options);
        LIST_ADD(arena, &argv,
                 description ? arena_format(arena, "--environment=/proc/self/fd/%d", input)
                             : "--host");
        if (probe >= 0 && (!description || input >= 0) &&
            fexecve(probe, (char **)argv.items, environ) < 0)
            error_errno(err, "cannot start the probe");
    }
    return error_add_line(err, "Set TMPDIR to a folder where programs may run.");
}

static int run_on_environment(struct arena *arena, const struct texts *options, const char *folder,
                              struct error *err)
{
    struct json *description = NULL;
    if (!file_is_folder(folder))
        return error_set(err,
                         "'%s' is not a bundle or an environment; 'tfbundle list --help' shows how "
                         "to judge a recipe before building it",
                         folder);
    if (environment_needs_describe(arena, folder, &description, err) < 0)
        return -1;
    return run_without_bundle(arena, options, json_print(arena, description), err);
}

static int run(const struct args *args, struct error *err)
{
    static const enum option_id passed_on[] = { OPTION_CUDA, OPTION_FRAMEWORK, OPTION_PICK,
                                                OPTION_TIMEOUT, OPTION_JSON };
    struct texts argv = { 0 };
    LIST_ADD(args->arena, &argv, "tfbundle-check");
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        const struct option_spec *spec = &option_specs[passed_on[i]];
        if (args_has(args, passed_on[i]))
            texts_add_all(args->arena, &argv, spec->name,
                          spec->value ? args_value(args, passed_on[i]) : NULL, NULL);
    }
    const char *bundle = args->operand;
    if (bundle && args_has(args, OPTION_CUDA))
        return error_usage(err, "--cuda checks a node without a bundle; give one or the other");
    if (!bundle && !args_has(args, OPTION_CUDA))
        bundle = text_from_environment("TFBUNDLE_ROOT");
    if (!bundle)
        return run_without_bundle(args->arena, &argv, NULL, err);
    const char *probe = arena_format(args->arena, "%s/bin/tfbundle-check", bundle);
    /* A bundle that has lost its manifest is damaged, and its probe says so. */
    if (!manifest_is_bundle(bundle) && !overlay_is_one(bundle) &&
        !file_exists(arena_format(args->arena, "%s/share/tfbundle", bundle)))
        return run_on_environment(args->arena, &argv, bundle, err);
    execv(probe, (char **)argv.items);
    return error_errno(err, "cannot start '%s'", probe);
}

const struct command command_check = {
    .name = "check",
    .operand = "DIR",
    .operand_is_optional = true,
    .summary = "Check that this node can run a bundle or an environment on a GPU",
    .description =
        "DIR is a bundle, a conda environment or a virtual environment; the default is the active\n"
        "bundle. An environment is judged under your present LD_LIBRARY_PATH, so load your job's\n"
        "modules first. With neither, it checks the node alone, and names the recipes that fit.\n"
        "Exit status: 0 a GPU passed, 10 no driver, 11 driver too old, 12 no GPU visible or "
        "granted,\n"
        "13 GPU busy, 14 GPU not supported, 15 kernel failed, 16 driver broken or a stub, 17 the\n"
        "libraries or the framework failed, 18 glibc or CPU too old.",
    .examples = "srun --gres=gpu:1 tfbundle check\n"
                "srun --gres=gpu:1 tfbundle check --cuda 9.0\n"
                "srun --gres=gpu:1 tfbundle check /project/tf --framework\n"
                "srun --gres=gpu:1 tfbundle check ~/venvs/torch --framework",
    .options = { OPTION_CUDA, OPTION_FRAMEWORK, OPTION_PICK, OPTION_TIMEOUT },
    .run = run,
};
