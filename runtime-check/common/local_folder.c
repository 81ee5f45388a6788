#include "common/local_folder.h"

#include <sys/syscall.h>

#include "common/bundle.h"
#include "common/paths.h"
#include "common/variables.h"

bool local_folder_status(const char *path, struct stat *status)
{
    return syscall(SYS_newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Whoever can rename a directory on the way could put their own in its place. In a container, root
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

/* Trying a place creates a directory there, so this stops once it has `limit` of them. */
static const char *const *find_folders(size_t limit)
{
    static const char *const names[] = { "SLURM_TMPDIR", "LOCAL_SCRATCH", "PBS_JOBFS", "TMPDIR" };
    const char **folders = allocate(COUNT_OF(names) + 2, sizeof(char *));
    const char *chosen = value_of("TFBUNDLE_LOCAL_DIR");
    folders[0] = try_place(chosen);
    for (size_t i = 0, found = 0; !chosen && i <= COUNT_OF(names) && found < limit; i++) {
        const char *folder = try_place(i < COUNT_OF(names) ? getenv(names[i]) : "/tmp");
        bool is_new = folder != NULL;
        for (size_t earlier = 0; is_new && earlier < found; earlier++)
            is_new = strcmp(folders[earlier], folder) != 0;
        if (is_new)
            folders[found++] = folder;
    }
    return folders;
}

const char *local_folder(void)
{
    return find_folders(1)[0];
}

const char *const *local_folders(void)
{
    return find_folders(SIZE_MAX);
}

/* The driver may need half an hour to compile a bundle's PTX, so its cache must outlast the job.
 * Returns NULL where the driver's own choice, ~/.nv, will do. */
static const char *folder_for_driver_cache(const char *local)
{
    const char *home = value_of("HOME");
    if (home && (access(home, W_OK) == 0 || access(format("%s/.nv/ComputeCache", home), W_OK) == 0))
        return NULL;
    const char *folder = try_place(getenv("SCRATCH"));
    if (!folder)
        folder = try_place(getenv("SLURM_SUBMIT_DIR"));
    return folder ? folder : local;
}

/* A value that was set on another node must go, even if this one has no directory to offer. */
static void offer_cache(const char *variable, const char *folder, const char *name)
{
    variables_offer(variable, folder ? format("%s/%s", folder, name) : NULL);
}

void local_folder_take_caches(void)
{
    if (!is_switched_on("TFBUNDLE_LOCAL_CACHES"))
        return;
    const char *folder = local_folder();
    offer_cache("TRITON_CACHE_DIR", folder, "triton");
    offer_cache("TORCHINDUCTOR_CACHE_DIR", folder, "inductor");
    offer_cache("CUDA_CACHE_PATH", folder_for_driver_cache(folder), "cuda");
}
