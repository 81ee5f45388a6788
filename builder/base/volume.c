#include "base/volume.h"

#include <linux/magic.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#include "base/old_kernel.h"
#include "base/temporary.h"

const char *volume_existing_part(struct arena *arena, const char *path)
{
    while (!file_is_folder(path))
        path = path_parent(arena, path);
    return path;
}

/* statfs does not show a user's quota, but reserving the space meets it where fallocate works. */
static bool exceeds_quota(const char *folder, uint64_t bytes)
{
    auto_close int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    return (fd < 0 || fallocate(fd, 0, 0, (off_t)bytes) < 0) && errno == EDQUOT;
}

int volume_check(const char *folder, struct volume_need need, const char *what, struct error *err)
{
    struct statfs volume;
    if (need.size_bytes + need.inodes == 0 || statfs(folder, &volume) < 0)
        return 0;
    /* A total of zero means that the file system does not count them. */
    uint64_t free_bytes = (uint64_t)volume.f_bavail * (uint64_t)volume.f_bsize;
    if (volume.f_blocks && free_bytes < need.size_bytes)
        return error_set(err, "not enough space for %s: '%s' has %s free and about %s is needed",
                         what, folder, text_size(free_bytes).text, text_size(need.size_bytes).text);
    if (volume.f_files && volume.f_ffree < need.inodes)
        return error_set(err,
                         "not enough inodes for %s: '%s' has %ju free and at least %ju are needed",
                         what, folder, (uintmax_t)volume.f_ffree, (uintmax_t)need.inodes);
    if (volume.f_type != TMPFS_MAGIC && need.size_bytes && exceeds_quota(folder, need.size_bytes))
        return error_set(err, "not enough space for %s: about %s would exceed your quota on '%s'",
                         what, text_size(need.size_bytes).text, folder);
    return 0;
}

/* Any other fault is left for the real work to meet and report. */
int volume_try(const char *folder, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    const char *trial = temporary_path(arena, arena_format(arena, "%s/trial", folder)),
               *lack = NULL;
    struct stat status;
    struct statvfs volume;
    temporary_sweep(folder, "trial");
    if (symlink(".", trial) < 0 && (errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS))
        lack = "has no symbolic links";
    unlink(trial);
    auto_close int fd = open(trial, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
    if (fd >= 0 && fstat(fd, &status) == 0 && !(status.st_mode & S_IXUSR))
        lack = "has fixed modes without an execute bit";
    fd_release(&fd);
    unlink(trial);
    if (lack)
        return error_set(err,
                         "the file system of '%s' %s, so it cannot hold a bundle. Choose another "
                         "place, or put one file there with 'tfbundle export'",
                         folder, lack);
    if (statvfs(folder, &volume) == 0 && volume.f_flag & ST_NOEXEC)
        log_warning("'%s' is mounted noexec on this node, so a bundle cannot run from it here",
                    folder);
    return 0;
}
