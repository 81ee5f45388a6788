#include "base/temporary.h"

#include <signal.h>
#include <sys/utsname.h>
#include <time.h>

#define MARK ".tfbundle-"
#define REMOVAL_SECONDS 0.2

enum {
    STALE_SECONDS = 3 * 24 * 3600
};

/* Containers can share a host's name and not its process ids, so the namespace counts too. */
static char *host_prefix(void)
{
    struct utsname host = { 0 };
    struct stat processes = { 0 };
    uname(&host);
    stat("/proc/self/ns/pid", &processes);
    return text_format("%08x-", (unsigned)text_hash(host.nodename, processes.st_ino));
}

const char *temporary_tag(struct arena *arena)
{
    auto_free char *prefix = host_prefix();
    return arena_format(arena, "%s%d", prefix, getpid());
}

const char *temporary_path(struct arena *arena, const char *path)
{
    const char *name = path_base(path);
    return arena_format(arena, "%.*s.%.200s" MARK "%s", (int)(name - path), path, name,
                        temporary_tag(arena));
}

static const char *tag_of(const char *name)
{
    const char *tag = NULL;
    for (const char *at = name; (at = strstr(at, MARK));)
        tag = at += strlen(MARK);
    return *name == '.' && tag && temporary_is_tag(tag) ? tag : NULL;
}

struct texts temporary_list(struct arena *arena, const char *folder, const char *name)
{
    struct texts names = { 0 }, paths = { 0 };
    const char *prefix = name ? arena_format(arena, ".%.200s" MARK, name) : NULL;
    folder = *folder ? folder : ".";
    folder_list(arena, folder, &names, IGNORE_ERROR);
    LIST_EACH (entry, &names) {
        const char *tag = tag_of(entry);
        if (tag && (!prefix || text_after(entry, prefix) == tag))
            LIST_ADD(arena, &paths, arena_format(arena, "%s/%s", folder, entry));
    }
    return paths;
}

/* A killed process stays a zombie until its parent asks about it. */
static bool has_ended(long pid)
{
    auto_arena struct arena *arena = arena_new();
    const char *status =
        file_read_or_empty(arena, arena_format(arena, "/proc/%ld/stat", pid), 4096);
    const char *state = strrchr(status, ')');
    return (state && text_after(state, ") Z")) || (kill((pid_t)pid, 0) < 0 && errno == ESRCH);
}

bool temporary_is_tag(const char *text)
{
    return strspn(text, "0123456789abcdef") == 8 && text_matches(text + 8, "-[0-9]*") &&
           !text[9 + strspn(text + 9, "0123456789")];
}

bool temporary_tag_is_stale(const char *tag, const char *path)
{
    auto_free char *prefix = host_prefix();
    const char *digits = text_after(tag, prefix);
    char *end = NULL;
    long pid = digits ? strtol(digits, &end, 10) : 0;
    if (pid > 0 && !*end && has_ended(pid))
        return true;
    struct stat status;
    return lstat(path, &status) == 0 && time(NULL) - status.st_mtime > STALE_SECONDS;
}

bool temporary_is_stale(const char *path)
{
    auto_arena struct arena *arena = arena_new();
    const char *tag = tag_of(path_base(path));
    return tag && (text_equal(tag, temporary_tag(arena)) || temporary_tag_is_stale(tag, path));
}

void temporary_sweep(const char *folder, const char *name)
{
    auto_arena struct arena *arena = arena_new();
    struct texts paths = temporary_list(arena, folder, name);
    LIST_EACH (path, &paths) {
        if (temporary_is_stale(path) && !strstr(path_base(path), TEMPORARY_REPLACED MARK))
            folder_remove(path, IGNORE_ERROR);
    }
}

int temporary_discard(const char *path, struct error *err)
{
    int result = folder_remove_until(path, REMOVAL_SECONDS, err);
    if (result <= 0)
        return result;
    /* If the fork fails, the next command that writes here removes the rest. */
    if (fork() == 0) {
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
            close(fd);
        _exit(folder_remove(path, err) < 0);
    }
    return 0;
}
