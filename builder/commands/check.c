#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/file.h"
#include "commands/command.h"
#include "publish/manifest.h"
#include "publish/overlay.h"

/* Kernels before 3.17 have no memfd, and some forbid running one. */
static int write_probe(bool in_memory, struct error *err)
{
    const char *folder = text_from_environment("TMPDIR");
    auto_free char *path = text_format("%s/tfbundle-check-XXXXXX", folder ? folder : "/tmp");
    auto_close int fd =
        in_memory ? (int)syscall(SYS_memfd_create, "tfbundle-check", 0) : mkstemp(path);
    if (fd < 0)
        return error_errno(err, "cannot create '%s'", path);
    if (!in_memory)
        unlink(path);
    struct bytes probe = embedded_find("runtime/host-check");
    if (fd_write_all(fd, probe.data, probe.size, err) < 0)
        return -1;
    /* A file that is open for writing cannot be run. */
    auto_free char *again = text_format("/proc/self/fd/%d", fd);
    int readable = fchmod(fd, 0700) < 0 ? -1 : open(again, O_RDONLY | O_CLOEXEC);
    return readable < 0 ? error_errno(err, "cannot prepare the probe") : readable;
}

static int run_without_bundle(char **argv, struct error *err)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        auto_close int fd = write_probe(attempt == 0, err);
        if (fd >= 0 && fexecve(fd, argv, environ) < 0)
            error_errno(err, "cannot start the probe");
    }
    return error_add_line(err, "Set TMPDIR to a folder where programs may run.");
}

static int run(const struct args *args, struct error *err)
{
    static const enum option_id passed_on[] = { OPTION_CUDA, OPTION_FRAMEWORK, OPTION_PICK,
                                                OPTION_TIMEOUT, OPTION_JSON };
    struct list argv = { 0 };
    list_add(args->arena, &argv, "tfbundle-check");
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        const struct option_spec *spec = &option_specs[passed_on[i]];
        if (args_has(args, passed_on[i]))
            list_add_all(args->arena, &argv, spec->name,
                         spec->value ? args_value(args, passed_on[i]) : NULL, NULL);
    }
    const char *bundle = args->operand;
    if (bundle && args_has(args, OPTION_CUDA))
        return error_usage(err, "--cuda checks a node without a bundle; give one or the other");
    if (!bundle && !args_has(args, OPTION_CUDA))
        bundle = text_from_environment("TFBUNDLE_ROOT");
    if (!bundle) {
        list_add(args->arena, &argv, "--host");
        return run_without_bundle((char **)argv.items, err);
    }
    if (!manifest_is_bundle(bundle) && !overlay_is_one(bundle))
        return error_set(err,
                         "'%s' is not a bundle; 'tfbundle list --help' shows how to judge a recipe "
                         "before building it",
                         bundle);
    const char *probe = arena_format(args->arena, "%s/bin/tfbundle-check", bundle);
    execv(probe, (char **)argv.items);
    return error_errno(err, "cannot start '%s'", probe);
}

const struct command command_check = {
    .name = "check",
    .operand = "BUNDLE",
    .operand_is_optional = true,
    .summary = "Check that this node can run a bundle on a GPU",
    .description =
        "Runs the probe of BUNDLE, or of the active bundle. With neither it checks the node alone, "
        "and\n"
        "names the recipes that fit. Exit status: 0 a GPU passed, 10 no driver, 11 driver too "
        "old,\n"
        "12 no GPU visible, 13 every GPU busy, 14 GPU not supported, 15 kernel failed, 16 driver "
        "broken\n"
        "or a stub, 17 the bundle's libraries or framework failed, 18 glibc or CPU too old.",
    .examples = "srun --gres=gpu:1 tfbundle check\n"
                "srun --gres=gpu:1 tfbundle check --cuda 9.0\n"
                "srun --gres=gpu:1 tfbundle check /project/tf --framework",
    .options = { OPTION_CUDA, OPTION_FRAMEWORK, OPTION_PICK, OPTION_TIMEOUT },
    .run = run,
};
