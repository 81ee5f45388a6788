#include "common/local_folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/bundle.h"
#include "common/paths.h"
#include "common/variables.h"

bool local_folder_status(const char *path, struct stat *status)
{
    return syscall(SYS_newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Whoever can rename a folder on the way could put their own in its place. In a container, root
 * may have another number. */
static bool is_safe_way(const char *real)
{
    struct stat top, status;
    char *path = format("%s", real);
    if (!local_folder_status("/", &top))
        return false;
    for (; *path; *strrchr(path, '/') = '\0') {
        if (!local_folder_status(path, &status) ||
            (status.st_uid != geteuid() && status.st_uid != top.st_uid) ||
            ((status.st_mode & (S_IWGRP | S_IWOTH)) && !(status.st_mode & S_ISVTX)))
            return false;
    }
    return true;
}

static const char *try_place(const char *place)
{
    const char *real = place && *place ? realpath(place, NULL) : NULL;
    struct stat status;
    if (!real || strpbrk(real, ":;") || path_has_loader_word(real) || !is_safe_way(real))
        return NULL;
    const char *folder = format("%s/tfbundle-%u", real, geteuid());
    mode_t mask = umask(0);
    mkdir(folder, 0700);
    umask(mask);
    if (!local_folder_status(folder, &status) || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid() || (status.st_mode & 077) || access(folder, W_OK) < 0)
        return NULL;
    /* On a volume that is mounted noexec, no file counts as executable. */
    const char *trial = format("%s/executable", folder);
    close(open(trial, O_RDONLY | O_CREAT | O_CLOEXEC, 0700));
    return access(trial, F_OK) < 0 || access(trial, X_OK) == 0 ? folder : NULL;
}

const char *local_folder(void)
{
    static const char *const names[] = { "SLURM_TMPDIR", "LOCAL_SCRATCH", "PBS_JOBFS", "TMPDIR" };
    const char *chosen = getenv("TFBUNDLE_LOCAL_DIR"), *folder = NULL;
    if (chosen && *chosen)
        return try_place(chosen);
    for (size_t i = 0; !folder && i < sizeof(names) / sizeof(names[0]); i++)
        folder = try_place(getenv(names[i]));
    return folder ? folder : try_place("/tmp");
}

void local_folder_take_caches(void)
{
    static const char *const caches[][2] = { { "CUDA_CACHE_PATH", "cuda" },
                                             { "TRITON_CACHE_DIR", "triton" },
                                             { "TORCHINDUCTOR_CACHE_DIR", "inductor" } };
    const char *wish = getenv("TFBUNDLE_LOCAL_CACHES");
    if (!wish || strcmp(wish, "1") != 0)
        return;
    /* A value that was set on another node must go, even if this one has no folder to offer. */
    const char *folder = local_folder();
    for (size_t i = 0; i < sizeof(caches) / sizeof(caches[0]); i++)
        variables_offer(caches[i][0], folder ? format("%s/%s", folder, caches[i][1]) : NULL);
}
