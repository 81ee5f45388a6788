/* Preloaded into tfbundle, this plays a bad file system. tests/support/faults.py sets it up.
 *
 * - FAULT_AT is the number of the call that fails, among those that change or flush files.
 * - FAULT_ERRNO is its error. 0 kills the process instead.
 * - FAULT_LOG gets the name of each such call.
 * - FAULT_LACKS has any of: flock, flush, link, real-link, symlink, exchange, cross-rename,
 *   copy-range and honesty.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

enum {
    FD_LIMIT = 4096
};

static const char *lacking = "";
static long failing_call, calls_errno;
static int log_fd = -1;
static atomic_long calls;
static atomic_bool written[FD_LIMIT];

__attribute__((constructor)) static void start(void)
{
    const char *at = getenv("FAULT_AT"), *code = getenv("FAULT_ERRNO"), *log = getenv("FAULT_LOG");
    failing_call = at ? strtol(at, NULL, 10) : 0;
    calls_errno = code ? strtol(code, NULL, 10) : 0;
    lacking = getenv("FAULT_LACKS") ? getenv("FAULT_LACKS") : "";
    if (log)
        log_fd = NEXT(open)(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0644);
    unsetenv("LD_PRELOAD");
}

static bool lacks(const char *feature, int code)
{
    char word[32];
    snprintf(word, sizeof(word), " %s ", feature);
    if (!strstr(lacking, word))
        return false;
    errno = code;
    return true;
}

static bool fails(const char *line)
{
    if (log_fd >= 0 && NEXT(write)(log_fd, line, strlen(line)) < 0)
        abort();
    if (++calls != failing_call)
        return false;
    if (calls_errno == 0)
        raise(SIGKILL);
    errno = (int)calls_errno;
    return true;
}

static bool is_written(int fd)
{
    return fd >= 0 && fd < FD_LIMIT && written[fd];
}

static int open_with(int folder, const char *path, int flags, va_list rest)
{
    bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = creates ? va_arg(rest, mode_t) : 0;
    if (creates && fails("create\n"))
        return -1;
    int fd = NEXT(openat)(folder, path, flags, mode);
    if (fd >= 0 && fd < FD_LIMIT)
        written[fd] = (flags & O_ACCMODE) != O_RDONLY;
    return fd;
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int fd = open_with(AT_FDCWD, path, flags, rest);
    va_end(rest);
    return fd;
}

int openat(int folder, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int fd = open_with(folder, path, flags, rest);
    va_end(rest);
    return fd;
}

ssize_t write(int fd, const void *data, size_t size)
{
    if (is_written(fd) && fails("write\n"))
        return -1;
    /* This plays storage that reports success and keeps something else. */
    if (is_written(fd) && size == 7 && lacks("honesty", 0))
        data = "garbled";
    return NEXT(write)(fd, data, size);
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    return is_written(fd) && fails("write\n") ? -1 : NEXT(pwrite)(fd, data, size, offset);
}

/* As on NFS, the data that was still on its way is lost. */
int close(int fd)
{
    bool failed = is_written(fd) && fails("close\n") && ftruncate(fd, 0) == 0;
    if (is_written(fd))
        written[fd] = false;
    int result = NEXT(close)(fd);
    errno = failed ? (int)calls_errno : errno;
    return failed ? -1 : result;
}

int mkdirat(int folder, const char *path, mode_t mode)
{
    return fails("create\n") ? -1 : NEXT(mkdirat)(folder, path, mode);
}

int mkdir(const char *path, mode_t mode)
{
    return mkdirat(AT_FDCWD, path, mode);
}

int symlinkat(const char *target, int folder, const char *path)
{
    return lacks("symlink", EOPNOTSUPP) || fails("create\n")
               ? -1
               : NEXT(symlinkat)(target, folder, path);
}

int symlink(const char *target, const char *path)
{
    return symlinkat(target, AT_FDCWD, path);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    if (lacks("link", EPERM) || fails("link\n"))
        return -1;
    return lacks("real-link", 0) ? symlinkat(from, to_folder, to)
                                 : NEXT(linkat)(from_folder, from, to_folder, to, flags);
}

int link(const char *from, const char *to)
{
    return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int rename(const char *from, const char *to)
{
    size_t length = (size_t)(basename(from) - from);
    bool crosses = length != (size_t)(basename(to) - to) || strncmp(from, to, length) != 0;
    return (crosses && lacks("cross-rename", EXDEV)) || fails("rename\n") ? -1
                                                                          : NEXT(rename)(from, to);
}

int fsync(int fd)
{
    if (lacks("flush", 0))
        return 0;
    return fails("flush\n") ? -1 : NEXT(fsync)(fd);
}

int sync_file_range(int fd, off_t offset, off_t size, unsigned flags)
{
    return lacks("flush", 0) ? 0 : NEXT(sync_file_range)(fd, offset, size, flags);
}

int flock(int fd, int operation)
{
    return lacks("flock", ENOLCK) ? -1 : NEXT(flock)(fd, operation);
}

long syscall(long number, ...)
{
    long words[6];
    va_list rest;
    va_start(rest, number);
    for (size_t i = 0; i < 6; i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    if ((number == SYS_renameat2 && (lacks("exchange", EINVAL) || fails("rename\n"))) ||
        (number == SYS_copy_file_range && (lacks("copy-range", EXDEV) || fails("write\n"))))
        return -1;
    return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
