#include "workflows/check.h"

#include <sys/syscall.h>

#include "audit/bundle_needs.h"
#include "audit/environment_needs.h"
#include "base/embedded.h"
#include "base/process.h"
#include "bundle/manifest.h"
#include "bundle/overlay.h"
#include "bundle/packed.h"
#include "common/versions.h"
#include "version.h"

/* The Makefile gives our own probe this descriptor as its run path. With a bundle's lib/ there, it
 * finds libraries as that bundle's Python does. */
#define LIBRARIES_FD 61

/* Returns a descriptor for reading, which an exec keeps. Kernels before 3.17 have no memfd, and
 * some forbid running one. */
static int write_nameless(struct bytes content, bool in_memory, struct error *err)
{
    const char *folder = text_from_environment("TMPDIR");
    auto_free char *path = text_format("%s/tfbundle-check-XXXXXX", folder ? folder : "/tmp");
    auto_close int fd = -1;
    if (in_memory)
        fd = (int)syscall(SYS_memfd_create, "tfbundle-check", 0);
    else
        fd = mkstemp(path);
    if (fd < 0)
        return error_errno(err, "cannot create '%s'", path);
    if (!in_memory)
        unlink(path);
    if (fd_write_all(fd, content.data, content.size, err) < 0)
        return -1;
    /* A file that is open for writing cannot be run. */
    auto_free char *again = text_format("/proc/self/fd/%d", fd);
    if (fchmod(fd, 0700) < 0)
        return error_errno(err, "cannot prepare the probe");
    return file_open(again, O_RDONLY, err);
}

/* `description` is that of an environment or a bundle, or NULL for the node alone. */
static int run_own_probe(struct arena *arena, const struct texts *options,
                         const struct json *description, struct error *err)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        auto_close int probe =
            write_nameless(embedded_find("runtime/host-check"), attempt == 0, err);
        auto_close int input = -1;
        struct texts argv = { 0 };
        const char *subject = "--host";
        if (description) {
            input =
                write_nameless(bytes_of_text(json_print(arena, description)), attempt == 0, err);
            subject = arena_format(arena, "--description=/proc/self/fd/%d", input);
        }
        LIST_EXTEND(arena, &argv, options);
        LIST_ADD(arena, &argv, subject);
        if (probe >= 0 && (!description || input >= 0) &&
            fexecve(probe, (char **)argv.items, environ) < 0)
            error_errno(err, "cannot start the probe");
    }
    return error_add_line(err, "Set TMPDIR to a directory where programs may run.");
}

static int run_on_foreign_bundle(struct arena *arena, const struct texts *options,
                                 const struct bundle *bundle, struct error *err)
{
    struct json *description = json_new(arena);
    json_add_text(description, "name", bundle->name);
    json_add_text(description, "bundle", bundle->root);
    json_add_text(description, "platform", bundle->platform->machine);
    json_add_copy(description, "needs", json_get(bundle->manifest, "needs"));
    return run_own_probe(arena, options, description, err);
}

/* Returns 0 if the bundle's own probe is current and can start here, and otherwise only if it
 * fails. */
static int run_instead_of_its_probe(struct arena *arena, const struct texts *options,
                                    const char *path, struct error *err)
{
    struct bundle bundle;
    struct json *description = json_new(arena);
    const char *below = overlay_bundle(arena, path), *release = NULL;
    if (bundle_open(arena, below ? below : path, &bundle, IGNORE_ERROR) == 0)
        release = json_get_text(bundle.manifest, "tfbundle");
    if (release && bundle.platform != platform_host())
        return run_on_foreign_bundle(arena, options, &bundle, err);
    if (!release || version_compare(release, TFBUNDLE_VERSION) >= 0)
        return 0;
    if (packed_is_one(bundle.root) && (packed_open(arena, bundle.root, &path, err) < 0 ||
                                       bundle_open(arena, path, &bundle, err) < 0))
        return -1;
    auto_close int libraries =
        open(arena_format(arena, "%s/lib", bundle.root), O_RDONLY | O_CLOEXEC);
    if (libraries >= 0 && dup2(libraries, LIBRARIES_FD) < 0)
        return error_errno(err, "cannot use file descriptor %d", LIBRARIES_FD);
    if (earlier_bundle_describe(arena, &bundle, description, err) < 0)
        return -1;
    return run_own_probe(arena, options, description, err);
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
    return run_own_probe(arena, options, description, err);
}

int check_run(struct arena *arena, const char *bundle, const struct texts *argv, struct error *err)
{
    step_stop_display();
    process_restore_inheritance();
    if (!bundle)
        return run_own_probe(arena, argv, NULL, err);
    const char *probe = arena_format(arena, "%s/bin/tfbundle-check", bundle);
    /* A bundle that has lost its manifest is damaged, and its probe says so. */
    if (!manifest_is_bundle(bundle) && !overlay_is_one(bundle) &&
        !file_exists(arena_format(arena, "%s/share/tfbundle", bundle)))
        return run_on_environment(arena, argv, bundle, err);
    if (overlay_check(bundle, err) < 0)
        return -1;
    if (run_instead_of_its_probe(arena, argv, bundle, err) < 0)
        log_warning("the bundle's own, older probe judges it, because today's cannot: %s",
                    err->message);
    execv(probe, (char **)argv->items);
    return error_errno(err, "cannot start '%s'", probe);
}
