#include "workflows/check.h"

#include <sys/syscall.h>

#include "audit/environment_needs.h"
#include "base/embedded.h"
#include "base/process.h"
#include "bundle/manifest.h"
#include "bundle/overlay.h"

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
    return error_add_line(err, "Set TMPDIR to a directory where programs may run.");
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

int check_run(struct arena *arena, const char *bundle, const struct texts *argv, struct error *err)
{
    process_restore_inheritance();
    if (!bundle)
        return run_without_bundle(arena, argv, NULL, err);
    const char *probe = arena_format(arena, "%s/bin/tfbundle-check", bundle);
    /* A bundle that has lost its manifest is damaged, and its probe says so. */
    if (!manifest_is_bundle(bundle) && !overlay_is_one(bundle) &&
        !file_exists(arena_format(arena, "%s/share/tfbundle", bundle)))
        return run_on_environment(arena, argv, bundle, err);
    if (overlay_check(bundle, err) < 0)
        return -1;
    execv(probe, (char **)argv->items);
    return error_errno(err, "cannot start '%s'", probe);
}
