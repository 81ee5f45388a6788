#include "packed/image.h"

#include <dlfcn.h>
#include <ftw.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include "common/bundle.h"
#include "common/local_folder.h"
#include "common/packed.h"
#include "common/watcher.h"

enum {
    CHUNK_BYTES = 1 << 20,
    OPEN_FOLDERS = 32,
    POLL_MICROSECONDS = 2000
};

void image_fail_on_damage(const char *version)
{
    fail(1, "'%s' is damaged. Ship the bundle again, after moving that directory away", version);
}

struct image image_describe(const char *version)
{
    struct image image = { .version = version };
    struct stat status;
    char *at = read_text(format("%s/" PACKED_FACTS, version));
    if (!at)
        image_fail_on_damage(version);
    double *numbers[] = { &image.size_bytes, &image.crc, &image.file_count, &image.unpacked_bytes };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = strtod(at, &at);
    if (!local_folder_status(format("%s/" PACKED_IMAGE, version), &status) ||
        (double)status.st_size != image.size_bytes)
        image_fail_on_damage(version);
    return image;
}

/* A tool that is not detached ends with this process, and its complaints are shown. */
static pid_t start_tool(const char *const *words, bool is_detached, const char *checksums)
{
    pid_t child = fork();
    if (child != 0)
        return child;
    if (is_detached) {
        watcher_detach(-1);
    } else {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    /* The loader finds the library by the tool's run path. A path here could hold no space. */
    assign("LD_PRELOAD", checksums ? PACKED_CHECKER : NULL);
    assign(PACKED_CHECKSUMS_VARIABLE, checksums);
    execvp(words[0], (char **)words);
    _exit(127);
}

/* Renews the time of `list_fd` unless the tool is stopped. */
static bool succeeds(pid_t tool, int list_fd)
{
    for (bool is_stopped = false; tool > 0; usleep(POLL_MICROSECONDS)) {
        int status = 0;
        pid_t changed = waitpid(tool, &status, WNOHANG | WUNTRACED | WCONTINUED);
        if (changed < 0 || (changed && (WIFEXITED(status) || WIFSIGNALED(status))))
            return changed > 0 && status == 0;
        if (changed)
            is_stopped = WIFSTOPPED(status);
        if (!is_stopped && list_fd >= 0)
            futimens(list_fd, NULL);
    }
    return false;
}

bool image_mount(const struct image *image, const char *root, int list_fd)
{
    const char *words[] = { format("%s/" PACKED_TOOLS "/bin/squashfuse_ll", image->version),
                            "-o",
                            format("ro,auto_unmount,offset=%lld", PACKED_CHECKED_OFFSET),
                            format("%s/" PACKED_IMAGE, image->version),
                            root,
                            NULL };
    pid_t tool = start_tool(words, true, format("%s/" PACKED_CHECKSUMS, image->version));
    return succeeds(tool, list_fd) && bundle_has(root, "bin");
}

void image_unmount(const char *root)
{
    if (umount2(root, MNT_DETACH) < 0)
        succeeds(start_tool((const char *[]){ "fusermount3", "-uz", root, NULL }, true, NULL), -1);
}

bool image_has_its_checksum(const struct image *image, int list_fd)
{
    void *zlib = dlopen(format("%s/" PACKED_TOOLS "/lib/libz.so.1", image->version), RTLD_NOW);
    unsigned long (*crc32)(unsigned long, const char *, unsigned) =
        zlib ? dlsym(zlib, "crc32") : NULL;
    static char chunk[CHUNK_BYTES];
    unsigned long crc = 0;
    int fd = open(format("%s/" PACKED_IMAGE, image->version), O_RDONLY | O_CLOEXEC);
    ssize_t count = -1;
    while (crc32 && fd >= 0 && (count = read(fd, chunk, sizeof(chunk))) > 0) {
        crc = crc32(crc, chunk, (unsigned)count);
        futimens(list_fd, NULL);
    }
    if (fd >= 0)
        close(fd);
    return count == 0 && (double)crc == image->crc;
}

/* A total of zero means that the file system does not count inodes. */
bool image_fits(const struct image *image, const char *folder)
{
    struct statvfs volume;
    return statvfs(folder, &volume) < 0 ||
           ((double)volume.f_bavail * (double)volume.f_frsize >= image->unpacked_bytes &&
            (!volume.f_files || (double)volume.f_favail >= image->file_count));
}

/* nftw() passes no context. */
static struct {
    FILE *list;
    size_t root_length;
    double file_count, size_bytes;
} finishing;

/* An image's files have a fixed time, which a purger would find old. Each record in the list is a
 * size and a path, and ends with NUL. */
static int finish_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)place;
    if (kind == FTW_F || kind == FTW_SL) {
        fprintf(finishing.list, "%jd%s%c", (intmax_t)status->st_size, path + finishing.root_length,
                '\0');
        finishing.file_count++;
    }
    if (kind == FTW_F) {
        finishing.size_bytes += (double)status->st_size;
        if (chmod(path, status->st_mode & 0555) < 0)
            return -1;
    }
    return utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
}

bool image_unpack(const struct image *image, const char *root, int list_fd)
{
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
    if (!succeeds(start_tool(words, false, NULL), list_fd))
        return false;
    finishing.list = fdopen(dup(list_fd), "w");
    finishing.root_length = strlen(root);
    finishing.file_count = finishing.size_bytes = 0;
    if (!finishing.list)
        return false;
    bool is_listed =
        nftw(root, finish_file, OPEN_FOLDERS, FTW_PHYS) == 0 && !ferror(finishing.list);
    return fclose(finishing.list) == 0 && is_listed && finishing.file_count == image->file_count &&
           finishing.size_bytes == image->unpacked_bytes;
}

bool image_is_whole(const struct image *image, const char *root, const char *list)
{
    FILE *file = fopen(list, "re");
    char *record = NULL;
    double sound_count = 0;
    for (size_t room = 0; file && getdelim(&record, &room, '\0', file) > 0; sound_count++) {
        char *name = NULL, path[PATH_MAX];
        double size_bytes = strtod(record, &name);
        struct stat status;
        snprintf(path, sizeof(path), "%s%s", root, name);
        if (!local_folder_status(path, &status) || (double)status.st_size != size_bytes)
            break;
    }
    free(record);
    if (file)
        fclose(file);
    return sound_count == image->file_count;
}
