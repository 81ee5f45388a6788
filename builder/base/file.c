#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/path.h"

void fd_release(int *fd)
{
    int code = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = code;
}

int fd_write_all(int fd, const void *data, size_t size, struct error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (wrote < 0)
            return error_errno(err, "cannot write");
        done += (size_t)wrote;
    }
    return 0;
}

int fd_close(int *fd, struct error *err)
{
    int result = close(*fd);
    *fd = -1;
    return result < 0 ? error_errno(err, "cannot finish writing") : 0;
}

bool file_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

int64_t file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

int file_read(const char *path, size_t limit_bytes, struct buffer *out, struct error *err)
{
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot open '%s'", path);
    if (stream_collect(stream_of_fd(&fd), limit_bytes, out, err) < 0)
        return error_wrap(err, "'%s'", path);
    return 0;
}

int file_replace(const char *path, struct stream content, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    const char *temporary = arena_format(arena, "%s.%s", path, file_owner_tag(arena));
    auto_close int fd =
        open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);
    if (fd < 0)
        return error_errno(err, "cannot create '%s'", path);
    if (stream_copy(content, fd, err) == 0 && fd_close(&fd, err) == 0) {
        if (rename(temporary, path) == 0)
            return 0;
        error_errno(err, "cannot rename");
    }
    unlink(temporary);
    return error_wrap(err, "writing '%s'", path);
}

int file_copy(const char *from, const char *to, struct error *err)
{
    auto_close int fd = open(from, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot open '%s'", from);
    return file_replace(to, stream_of_fd(&fd), err);
}

int file_absolute(struct arena *arena, const char *path, const char **out, struct error *err)
{
    char *real = realpath(*path ? path : ".", NULL);
    if (real) {
        *out = arena_adopt(arena, real, free);
        return 0;
    }
    if (errno != ENOENT || !*path)
        return error_errno(err, "cannot use '%s'", path);
    const char *parent = NULL;
    if (file_absolute(arena, path_parent(arena, path), &parent, err) < 0)
        return -1;
    const char *folded = path_fold(arena, parent, path_base(path));
    *out = arena_format(arena, "/%s", folded ? folded : "");
    return 0;
}

int folder_create(const char *path, struct error *err)
{
    auto_free char *copy = text_format("%s/", path);
    for (char *slash = copy; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (!file_is_folder(copy) && mkdir(copy, 0755) < 0 &&
            !(errno == EEXIST && file_is_folder(copy)))
            return error_errno(err, "cannot create the folder '%s'", copy);
        *slash = '/';
    }
    return 0;
}

int folder_list(struct arena *arena, const char *path, struct list *names, struct error *err)
{
    DIR *folder = opendir(path);
    if (!folder)
        return error_errno(err, "cannot list '%s'", path);
    for (const struct dirent *entry; (errno = 0, entry = readdir(folder));) {
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            list_add(arena, names, arena_copy(arena, entry->d_name));
    }
    int result = errno ? error_errno(err, "cannot list '%s'", path) : 0;
    closedir(folder);
    list_sort_text(names);
    return result;
}

int folder_remove(const char *path, struct error *err)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return errno == ENOENT ? 0 : error_errno(err, "cannot remove '%s'", path);
    int result = 0;
    if (S_ISDIR(status.st_mode)) {
        auto_arena struct arena *arena = arena_new();
        struct list names = { 0 };
        if ((status.st_mode & S_IRWXU) != S_IRWXU)
            chmod(path, status.st_mode | S_IRWXU);
        result = folder_list(arena, path, &names, err);
        for (size_t i = 0; i < names.count; i++)
            result |=
                folder_remove(arena_format(arena, "%s/%s", path, (char *)names.items[i]), err);
    }
    if (result == 0 && remove(path) < 0 && errno != ENOENT)
        return error_errno(err, "cannot remove '%s'", path);
    return result;
}

/* Containers can share a host's name and not its process ids, so the namespace counts too. */
static char *host_prefix(void)
{
    struct utsname host = { 0 };
    struct stat processes = { 0 };
    uname(&host);
    stat("/proc/self/ns/pid", &processes);
    return text_format("%08x-", (unsigned)text_hash(host.nodename, processes.st_ino));
}

const char *file_owner_tag(struct arena *arena)
{
    auto_free char *prefix = host_prefix();
    return arena_format(arena, "%s%d", prefix, getpid());
}

bool file_owner_is_gone(const char *tag)
{
    auto_free char *prefix = host_prefix();
    const char *digits = text_after(tag, prefix);
    char *end = NULL;
    long pid = digits ? strtol(digits, &end, 10) : 0;
    return pid > 0 && !*end && kill((pid_t)pid, 0) < 0 && errno == ESRCH;
}
