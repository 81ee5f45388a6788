/* A stage can copy a file from elsewhere, or share it through a hard link. */

#include "stage/stage_private.h"

/* BeeGFS can make a symbolic link where a hard one was asked for. */
static bool is_shareable(int folder, const char *name, const struct stage_entry *entry)
{
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode) &&
           !(status.st_mode & 0222) && !!(status.st_mode & S_IXUSR) == entry->executable;
}

static bool try_link(struct stage *stage, const struct stage_entry *entry, const char *source)
{
    auto_close int parent = stage_open_parent(stage, entry, IGNORE_ERROR);
    const char *name = path_base(entry->disk_path);
    if (parent < 0 || linkat(AT_FDCWD, source, parent, name, 0) < 0)
        return false;
    if (is_shareable(parent, name, entry))
        return true;
    unlinkat(parent, name, 0);
    return false;
}

static int create_from(struct stage *stage, const struct stage_entry *entry, int from,
                       struct error *err)
{
    auto_close int to = stage_open_entry(stage, entry, O_WRONLY | O_CREAT | O_EXCL, err);
    if (to < 0)
        return -1;
    return fd_copy(from, to, err) < 0 || stage_close_written(&to, err) < 0
               ? error_wrap(err, "'%s'", entry->path)
               : 0;
}

int stage_add_file(struct stage *stage, const struct stage_owner *owner, const char *path,
                   bool executable, struct stage_source source, struct stage_entry **out,
                   struct error *err)
{
    if (stage_begin_entry(stage,
                          (struct stage_entry){ path, NULL, owner, .executable = executable }, out,
                          err) < 0)
        return -1;
    if (*out && source.link)
        (*out)->is_shared = try_link(stage, *out, source.path);
    if (!*out || (*out)->is_shared)
        return 0;
    auto_close int from = open(source.path, O_RDONLY | O_CLOEXEC);
    return from < 0 ? error_errno(err, "cannot read '%s'", source.path)
                    : create_from(stage, *out, from, err);
}

int stage_link_out(struct stage *stage, struct stage_entry *entry, const char *path,
                   struct error *err)
{
    auto_close int parent = stage_open_parent(stage, entry, err);
    const char *name = path_base(entry->disk_path);
    if (parent < 0)
        return -1;
    if (linkat(parent, name, AT_FDCWD, path, 0) < 0)
        return error_errno(err, "cannot make a hard link at '%s'", path);
    entry->is_shared = true;
    if (fchmodat(parent, name, entry->executable ? 0555 : 0444, 0) < 0 ||
        !is_shareable(AT_FDCWD, path, entry))
        return error_set(err, "'%s' is on a file system without real, read-only hard links", path);
    return 0;
}

int stage_unshare(struct stage *stage, struct stage_entry *entry, struct error *err)
{
    if (!entry->is_shared)
        return 0;
    auto_close int from = stage_open_entry(stage, entry, O_RDONLY, err);
    auto_close int parent = from < 0 ? -1 : stage_open_parent(stage, entry, err);
    if (parent < 0)
        return -1;
    if (unlinkat(parent, path_base(entry->disk_path), 0) < 0)
        return error_errno(err, "cannot replace '%s'", entry->path);
    entry->is_shared = false;
    return create_from(stage, entry, from, err);
}
