/* Shows a directory through FUSE, read-only, and takes 1 ms longer for each request, as a network
 * file system would. Usage: slow-files FOLDER MOUNT_POINT */
#define FUSE_USE_VERSION 31

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fuse3/fuse.h>
#include <sys/prctl.h>
#include <unistd.h>

static int root = -1;

/* Waits, and returns the path relative to the root. */
static const char *arrive(const char *path)
{
    usleep(1000);
    return path[1] ? path + 1 : ".";
}

static int get_status(const char *path, struct stat *status, struct fuse_file_info *file)
{
    (void)file;
    return fstatat(root, arrive(path), status, AT_SYMLINK_NOFOLLOW) < 0 ? -errno : 0;
}

static int read_link(const char *path, char *target, size_t size)
{
    ssize_t length = readlinkat(root, arrive(path), target, size - 1);
    if (length < 0)
        return -errno;
    target[length] = '\0';
    return 0;
}

static int open_file(const char *path, struct fuse_file_info *file)
{
    int fd = openat(root, arrive(path), O_RDONLY);
    file->fh = (uint64_t)fd;
    file->keep_cache = 1;
    return fd < 0 ? -errno : 0;
}

static int read_file(const char *path, char *data, size_t size, off_t offset,
                     struct fuse_file_info *file)
{
    arrive(path);
    ssize_t count = pread((int)file->fh, data, size, offset);
    return count < 0 ? -errno : (int)count;
}

static int close_file(const char *path, struct fuse_file_info *file)
{
    (void)path;
    return close((int)file->fh);
}

static int list(const char *path, void *out, fuse_fill_dir_t add, off_t offset,
                struct fuse_file_info *file, enum fuse_readdir_flags flags)
{
    (void)offset;
    (void)file;
    (void)flags;
    DIR *folder = fdopendir(openat(root, arrive(path), O_RDONLY | O_DIRECTORY));
    if (!folder)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(folder));)
        add(out, entry->d_name, NULL, 0, 0);
    return closedir(folder);
}

int main(int argc, char **argv)
{
    static const struct fuse_operations operations = { .getattr = get_status,
                                                       .readlink = read_link,
                                                       .open = open_file,
                                                       .read = read_file,
                                                       .release = close_file,
                                                       .readdir = list };
    root = argc == 3 ? open(argv[1], O_RDONLY | O_DIRECTORY) : -1;
    if (root < 0)
        return 2;
    prctl(PR_SET_TIMERSLACK, 1);
    /* The kernel remembers names for a minute, absent ones too, as an NFS client does. */
    char *words[] = { argv[0], "-oro,attr_timeout=60,entry_timeout=60,negative_timeout=60", argv[2],
                      NULL };
    return fuse_main(3, words, &operations, NULL);
}
