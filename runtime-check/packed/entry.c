#include "packed/entry.h"

#include <ftw.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <time.h>

#include "common/bundle.h"
#include "common/local_folder.h"
#include "common/processes.h"
#include "common/watcher.h"
#include "packed/image.h"

enum {
    LINGER_SECONDS = 600,
    /* The time between two commands of one script is spared in any case. */
    LEAST_LINGER_SECONDS = 2,
    WATCH_MICROSECONDS = 500000,
    OPEN_FOLDERS = 32
};

static volatile sig_atomic_t is_told_to_end;
/* nftw() passes no context. */
static int sweeps_progress_fd = -1;

/* The directory may be shared with other nodes after all, whose processes cannot be seen. */
char *entry_prefix(void)
{
    struct utsname host;
    uname(&host);
    return format("packed+%s+", host.nodename);
}

char *entry_next(DIR *list, const char *folder, const char *prefix)
{
    for (struct dirent *entry; list && (entry = readdir(list));) {
        if (starts_with(entry->d_name, prefix))
            return format("%s/%s", folder, entry->d_name);
    }
    return NULL;
}

bool entry_is_mount(const char *entry)
{
    return strstr(strrchr(entry, '/'), ENTRY_MOUNT);
}

/* Names are used again, so what was opened may have been removed and replaced since. */
static bool is_still_at(int fd, const char *path)
{
    struct stat opened, named;
    return syscall(SYS_fstat, fd, &opened) == 0 && local_folder_status(path, &named) &&
           opened.st_ino == named.st_ino;
}

int entry_lock(const char *path, int kind)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    int cause = flock(fd, kind | LOCK_NB) < 0 ? errno : 0;
    if (!cause && is_still_at(fd, path))
        return fd;
    close(fd);
    errno = cause ? cause : ENOENT;
    return -1;
}

static int remove_path(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    remove(path);
    if (sweeps_progress_fd >= 0)
        futimens(sweeps_progress_fd, NULL);
    return 0;
}

void entry_remove(const char *entry)
{
    unlink(format("%s/" ENTRY_WHOLE, entry));
    if (entry_is_mount(entry))
        image_unmount(format("%s/root", entry));
    nftw(entry, remove_path, OPEN_FOLDERS, FTW_PHYS | FTW_DEPTH | FTW_MOUNT);
}

/* The time of an entry is that of its last use. */
static bool is_due(const char *entry, double idle_seconds)
{
    struct stat status;
    return !bundle_has(entry, ENTRY_WHOLE) || !local_folder_status(entry, &status) ||
           difftime(time(NULL), status.st_mtime) >= idle_seconds;
}

/* A daemon closes the descriptor that holds its lock, so /proc has the last word. `*user` remembers
 * whom it showed. */
static bool remove_if_idle(const char *entry, double idle_seconds, pid_t *user)
{
    int fd = entry_lock(entry, LOCK_EX);
    if (fd < 0) {
        utimes(entry, NULL);
        return false;
    }
    bool is_idle = is_due(entry, idle_seconds);
    if (is_idle || *user)
        *user = processes_find_user(entry, entry, *user);
    if (*user)
        utimes(entry, NULL);
    else if (is_idle)
        entry_remove(entry);
    close(fd);
    return is_idle && !*user;
}

static double linger_seconds(void)
{
    const char *typed = value_of("TFBUNDLE_LOCAL_SECONDS");
    double seconds = typed ? strtod(typed, NULL) : LINGER_SECONDS;
    return seconds > LEAST_LINGER_SECONDS ? seconds : LEAST_LINGER_SECONDS;
}

void entry_sweep(const char *folder, bool at_once, int progress_fd)
{
    sweeps_progress_fd = progress_fd;
    DIR *list = opendir(folder);
    for (const char *entry; (entry = entry_next(list, folder, entry_prefix()));)
        remove_if_idle(entry, at_once ? 0 : linger_seconds(), &(pid_t){ 0 });
    sweeps_progress_fd = -1;
    if (list)
        closedir(list);
}

static void note_signal(int number)
{
    is_told_to_end = number;
}

_Noreturn static void watch(const char *entry, const char *own_file)
{
    signal(SIGTERM, note_signal);
    /* No other step will want this step's mount. */
    bool is_steps = getenv("SLURM_STEP_ID") && entry_is_mount(entry);
    double seconds = is_steps ? LEAST_LINGER_SECONDS : linger_seconds();
    pid_t user = 0;
    while (is_still_at(WATCHER_FD, own_file) &&
           !remove_if_idle(entry, is_told_to_end ? 0 : seconds, &user))
        usleep(WATCH_MICROSECONDS);
    _exit(0);
}

/* If the watcher is killed, the entry's next user starts another. */
void entry_have_watched(const char *entry)
{
    const char *path = format("%s/watcher", entry);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 && watcher_start(fd))
        watch(entry, path);
    close(fd);
}
