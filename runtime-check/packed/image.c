#include "packed/image.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/bundle.h"
#include "common/local_folder.h"
#include "common/packed.h"

#define DAMAGED "'%s' is damaged. Ship the bundle again, after moving that folder away"
#define OTHER_PLACE "Set TFBUNDLE_LOCAL_DIR to a folder on a larger local disk"

enum {
    CHUNK_BYTES = 4 << 20,
    OPEN_FOLDERS = 32
};

struct image image_describe(const char *version)
{
    struct image image = { .version = version };
    struct stat status;
    char text[128] = "", *at = text;
    int fd = open(format("%s/" PACKED_FACTS, version), O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, text, sizeof(text) - 1) <= 0)
        fail(1, DAMAGED, version);
    close(fd);
    double *numbers[] = { &image.size_bytes, &image.crc, &image.file_count, &image.unpacked_bytes };
    for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++)
        *numbers[i] = strtod(at, &at);
    if (!local_folder_status(format("%s/" PACKED_IMAGE, version), &status) ||
        (double)status.st_size != image.size_bytes)
        fail(1, DAMAGED, version);
    return image;
}

void image_detach(void)
{
    setsid();
    DIR *open_files = opendir("/proc/self/fd");
    for (struct dirent *entry; open_files && (entry = readdir(open_files));) {
        int fd = (int)strtod(entry->d_name, NULL);
        if (fd != dirfd(open_files))
            close(fd);
    }
    if (open_files)
        closedir(open_files);
    for (int stream = 0; stream < 3; stream++)
        open("/dev/null", O_RDWR);
    if (chdir("/") < 0)
        _exit(1);
}

/* A tool that is not detached ends with this process, and its complaints are shown. */
static bool succeeds(const char *const *words, bool is_detached)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        if (is_detached) {
            image_detach();
        } else {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            dup2(STDERR_FILENO, STDOUT_FILENO);
        }
        unsetenv("LD_PRELOAD");
        execvp(words[0], (char **)words);
        _exit(127);
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool image_mount(const struct image *image, const char *root)
{
    const char *words[] = { format("%s/" PACKED_TOOLS "/bin/squashfuse_ll", image->version),
                            "-o",
                            "ro,auto_unmount",
                            format("%s/" PACKED_IMAGE, image->version),
                            root,
                            NULL };
    return succeeds(words, true) && bundle_has(root, "bin");
}

void image_unmount(const char *root)
{
    if (umount2(root, MNT_DETACH) < 0)
        succeeds((const char *[]){ "fusermount3", "-uz", root, NULL }, true);
}

static bool has_its_checksum(const struct image *image)
{
    void *zlib = dlopen(format("%s/" PACKED_TOOLS "/lib/libz.so.1", image->version), RTLD_NOW);
    unsigned long (*crc32)(unsigned long, const char *, unsigned) =
        zlib ? dlsym(zlib, "crc32") : NULL;
    static char chunk[CHUNK_BYTES];
    unsigned long crc = 0;
    int fd = open(format("%s/" PACKED_IMAGE, image->version), O_RDONLY | O_CLOEXEC);
    ssize_t count = -1;
    while (crc32 && fd >= 0 && (count = read(fd, chunk, sizeof(chunk))) > 0)
        crc = crc32(crc, chunk, (unsigned)count);
    if (fd >= 0)
        close(fd);
    return count == 0 && (double)crc == image->crc;
}

/* An image's files have a fixed time, which a purger would find old. */
static int touch(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
}

const char *image_unpack(const struct image *image, const char *root)
{
    struct statvfs volume;
    if (statvfs(root, &volume) == 0 &&
        (double)volume.f_bavail * (double)volume.f_frsize < image->unpacked_bytes)
        return format("'%s' has no room for the bundle's %.0f MiB. " OTHER_PLACE, root,
                      image->unpacked_bytes / (1 << 20) + 1);
    if (!has_its_checksum(image))
        return format(DAMAGED, image->version);
    const char *words[] = { format("%s/" PACKED_TOOLS "/bin/unsquashfs", image->version),
                            "-quiet",
                            "-no-progress",
                            "-no-xattrs",
                            "-mem",
                            "64M",
                            "-force",
                            "-dest",
                            root,
                            format("%s/" PACKED_IMAGE, image->version),
                            NULL };
    return succeeds(words, false) && nftw(root, touch, OPEN_FOLDERS, FTW_PHYS) == 0 &&
                   image_is_whole(image, root)
               ? NULL
               : format("cannot unpack the bundle into '%s'. " OTHER_PLACE, root);
}

static double counted_files, counted_bytes;

static int count(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)path;
    (void)place;
    counted_files += kind == FTW_F || kind == FTW_SL;
    counted_bytes += kind == FTW_F ? (double)status->st_size : 0;
    return 0;
}

bool image_is_whole(const struct image *image, const char *root)
{
    counted_files = counted_bytes = 0;
    return nftw(root, count, OPEN_FOLDERS, FTW_PHYS) == 0 && counted_files == image->file_count &&
           counted_bytes == image->unpacked_bytes;
}
