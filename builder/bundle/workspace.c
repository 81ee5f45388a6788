#include "bundle/workspace.h"

#include "base/old_kernel.h"
#include "base/temporary.h"
#include "bundle/manifest.h"

static void remove_or_warn(const char *folder)
{
    auto_error struct error err = { 0 };
    if (temporary_discard(folder, &err) < 0)
        log_warning("%s; the next build here tries again", err.message);
}

void workspace_recover(struct arena *arena, const char *destination)
{
    struct texts found =
        temporary_list(arena, path_parent(arena, destination), path_base(destination));
    LIST_EACH (folder, &found) {
        const char *aside = arena_format(arena, "%s/previous", folder);
        if (!file_exists(destination) && manifest_is_bundle(aside)) {
            if (rename(aside, destination) < 0)
                continue;
            log_line("Restored %s, which an interrupted build had moved aside", destination);
        }
        if (temporary_is_stale(folder))
            remove_or_warn(folder);
        else
            log_warning("'%s' belongs to another build; remove it if none is running on any host",
                        folder);
    }
}

int workspace_check_destination(const char *destination, bool force, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct texts names = { 0 };
    if (strchr(destination, ':') || !text_is_printable(destination))
        return error_set(err,
                         "'%s' holds a colon or a control character, so it cannot go on PATH; "
                         "choose another folder with -o",
                         destination);
    if (!file_exists(destination))
        return 0;
    if (manifest_is_bundle(destination))
        return force ? 0
                     : error_set(err,
                                 "'%s' is a bundle already; --force replaces it, and -o chooses "
                                 "another folder",
                                 destination);
    if (file_is_folder(destination) && folder_list(arena, destination, &names, err) == 0 &&
        names.count == 0)
        return 0;
    return error_set(err,
                     "'%s' exists and is not a bundle, so not even --force replaces it; choose "
                     "another folder with -o",
                     destination);
}

int workspace_create(struct arena *arena, const char *destination, struct workspace *workspace,
                     struct error *err)
{
    const char *parent = path_parent(arena, destination);
    const char *folder = temporary_path(arena, destination);
    *workspace =
        (struct workspace){ arena, destination, folder, arena_format(arena, "%s/bundle", folder),
                            arena_format(arena, "%s/scratch", folder) };
    if (folder_create(parent, err) < 0)
        return -1;
    if (mkdir(folder, 0755) < 0)
        return error_errno(err, "cannot write in '%s'", parent);
    if (folder_create(workspace->scratch, err) == 0)
        return 0;
    workspace_discard(workspace);
    return -1;
}

int workspace_publish(const struct workspace *workspace, bool force, struct error *err)
{
    const char *destination = workspace->destination;
    /* This fails on a folder that has anything in it, which another build may have made meanwhile.
     */
    if (rename(workspace->bundle, destination) == 0)
        return 0;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return error_errno(err, "cannot rename the finished bundle to '%s'", destination);
    if (workspace_check_destination(destination, force, err) < 0)
        return -1;
    if (syscall(SYS_renameat2, AT_FDCWD, workspace->bundle, AT_FDCWD, destination,
                RENAME_BY_EXCHANGE) == 0)
        return 0;

    /* NFS and Lustre cannot swap. A kill between the next two renames is undone by the next build.
     */
    const char *aside = arena_format(workspace->arena, "%s/previous", workspace->folder);
    if (rename(destination, aside) < 0)
        return error_errno(err, "cannot move the old bundle '%s' aside", destination);
    if (rename(workspace->bundle, destination) == 0)
        return 0;
    error_errno(err, "cannot rename the finished bundle to '%s'", destination);
    if (rename(aside, destination) < 0)
        error_add_line(err, "The old bundle is at '%s'.", aside);
    return -1;
}

static bool holds_only_copy(const struct workspace *workspace)
{
    return !file_exists(workspace->destination) &&
           file_exists(arena_format(workspace->arena, "%s/previous", workspace->folder));
}

const char *workspace_keep(const struct workspace *workspace, const char *report)
{
    struct arena *arena = workspace->arena;
    auto_error struct error err = { 0 };
    struct bytes content = { report, strlen(report) };
    const char *kept = arena_format(arena, "%s.failed", workspace->destination);
    for (int number = 2; file_exists(kept); number++)
        kept = arena_format(arena, "%s.failed-%d", workspace->destination, number);
    if (file_replace(arena_format(arena, "%s/report.txt", workspace->folder),
                     stream_of_bytes(&content), &err) < 0)
        log_warning("%s", err.message);
    return holds_only_copy(workspace) || rename(workspace->folder, kept) < 0 ? NULL : kept;
}

void workspace_discard(const struct workspace *workspace)
{
    if (!holds_only_copy(workspace))
        remove_or_warn(workspace->folder);
}
