#include "packed/copies.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/bundle.h"
#include "common/local_folder.h"
#include "common/schedulers.h"
#include "common/start_up.h"

enum {
    LINGER_SECONDS = 600,
    WATCH_MICROSECONDS = 500000,
    OPEN_FOLDERS = 32
};

static volatile sig_atomic_t is_told_to_end;

/* Returns a descriptor that holds the lock, or -1. */
static int lock(const char *path, int kind)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, kind) < 0) {
        int cause = errno;
        close(fd);
        errno = cause;
        return -1;
    }
    return fd;
}

/* The folder may be shared with other nodes after all, whose locks cannot be seen. */
static char *host_prefix(void)
{
    struct utsname host;
    uname(&host);
    return format("%s+", host.nodename);
}

/* A copy is not flushed, so it does not outlast a restart. A mount's daemon may be killed with the
 * job step that started it, so each step has its own. */
static char *prefix_of(const struct image *image, bool is_mount)
{
    char boot[9] = "";
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, boot, sizeof(boot) - 1) < 0)
        fail(1, "cannot read /proc/sys/kernel/random/boot_id: %s; mount /proc", strerror(errno));
    close(fd);
    const char *job = NULL, *step = getenv("SLURM_STEP_ID");
    for (const struct scheduler *scheduler = schedulers; !job && scheduler->name; scheduler++)
        job = getenv(scheduler->job);
    const char *kind =
        is_mount ? format("mount-%.40s.%.10s", job ? job : "", step ? step : "") : "copy";
    return format("%s%s-%.0f-%.0f-%s+", host_prefix(), boot, image->size_bytes, image->crc,
                  replace_all(kind, "/", "-"));
}

/* Returns the path of the next entry that starts with `prefix`, or NULL. */
static char *next_entry(DIR *list, const char *folder, const char *prefix)
{
    for (struct dirent *entry; list && (entry = readdir(list));) {
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
            return format("%s/%s", folder, entry->d_name);
    }
    return NULL;
}

/* One that a purger has been at is withdrawn. It stays until its present users have ended. */
static char *find(const char *folder, const struct image *image)
{
    char *found = NULL;
    for (int is_mount = 0; !found && is_mount < 2; is_mount++) {
        const char *prefix = prefix_of(image, is_mount);
        DIR *list = opendir(folder);
        for (char *entry; !found && (entry = next_entry(list, folder, prefix));) {
            const char *root = format("%s/root", entry);
            struct statvfs asks_the_daemon;
            if (bundle_has(entry, "whole") &&
                (is_mount ? statvfs(root, &asks_the_daemon) == 0 && bundle_has(root, "bin")
                          : image_is_whole(image, root)))
                found = entry;
            else
                unlink(format("%s/whole", entry));
        }
        if (list)
            closedir(list);
    }
    return found;
}

static int remove_path(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

static void remove_entry(const char *entry)
{
    unlink(format("%s/whole", entry));
    if (strstr(strrchr(entry, '/'), "-mount-"))
        image_unmount(format("%s/root", entry));
    nftw(entry, remove_path, OPEN_FOLDERS, FTW_PHYS | FTW_DEPTH | FTW_MOUNT);
}

/* The time of an entry is that of its last use. The caller has locked the local folder. */
static bool remove_if_idle(const char *entry, double seconds)
{
    struct stat status;
    char *root = format("%s/root", entry);
    int fd = lock(root, LOCK_EX | LOCK_NB);
    bool is_used = fd < 0 && errno == EWOULDBLOCK;
    free(root);
    if (fd >= 0)
        close(fd);
    if (is_used) {
        utimes(entry, NULL);
        return false;
    }
    if (fd >= 0 && bundle_has(entry, "whole") && local_folder_status(entry, &status) &&
        difftime(time(NULL), status.st_mtime) < seconds)
        return false;
    remove_entry(entry);
    return true;
}

static void sweep(const char *folder, double seconds)
{
    DIR *list = opendir(folder);
    for (const char *entry; (entry = next_entry(list, folder, host_prefix()));)
        remove_if_idle(entry, seconds);
    if (list)
        closedir(list);
}

/* The time between two commands of one script is spared in any case. */
static double linger_seconds(void)
{
    const char *typed = getenv("TFBUNDLE_LOCAL_SECONDS");
    double seconds = typed && *typed ? strtod(typed, NULL) : LINGER_SECONDS;
    return seconds > 2 ? seconds : 2;
}

static void note_signal(int number)
{
    is_told_to_end = number;
}

_Noreturn static void watch(const char *folder, const char *entry)
{
    image_detach();
    prctl(PR_SET_NAME, "tfbundle-watch");
    signal(SIGTERM, note_signal);
    /* No other step will want this step's mount. */
    bool is_steps = getenv("SLURM_STEP_ID") && strstr(strrchr(entry, '/'), "-mount-");
    double seconds = is_steps ? 2 : linger_seconds();
    if (lock(entry, LOCK_EX | LOCK_NB) < 0)
        _exit(0);
    for (;; usleep(WATCH_MICROSECONDS)) {
        int fd = lock(folder, LOCK_EX);
        if (fd < 0 || remove_if_idle(entry, is_told_to_end ? 0 : seconds))
            _exit(0);
        close(fd);
    }
}

/* One process for each entry removes it once it is idle. It holds a lock on the entry. If it is
 * killed, the entry's next user starts another. */
static void have_watched(const char *folder, const char *entry)
{
    int fd = lock(entry, LOCK_EX | LOCK_NB);
    if (fd < 0)
        return;
    close(fd);
    pid_t child = fork();
    if (child == 0 && fork() == 0)
        watch(folder, entry);
    if (child == 0)
        _exit(0);
    if (child > 0)
        waitpid(child, NULL, 0);
}

/* Returns NULL if it cannot be mounted. */
static char *add(const char *folder, const struct image *image, bool is_mount)
{
    char *entry = mkdtemp(format("%s/%sXXXXXX", folder, prefix_of(image, is_mount)));
    const char *root = entry ? format("%s/root", entry) : NULL;
    if (!root || mkdir(root, 0700) < 0)
        fail(1, "cannot write in '%s': %s. Set TFBUNDLE_LOCAL_DIR to another local folder", folder,
             strerror(errno));
    /* The watcher also clears away what a kill leaves. */
    have_watched(folder, entry);
    const char *problem = is_mount ? NULL : image_unpack(image, root);
    bool is_ready = is_mount ? image_mount(image, root) : !problem;
    if (is_ready && close(open(format("%s/whole", entry), O_WRONLY | O_CREAT, 0600)) == 0)
        return entry;
    remove_entry(entry);
    if (!is_mount)
        fail(1, "%s", problem ? problem : format("'%s' is full", folder));
    return NULL;
}

static int lock_folder(const char *folder, int kind)
{
    int fd = folder ? lock(folder, kind) : -1;
    if (fd < 0)
        fail(1, "a packed version needs a local folder that has file locks, lets programs run, and "
                "is safe from other users. Set TFBUNDLE_LOCAL_DIR to one");
    return fd;
}

const char *copies_provide(const struct image *image)
{
    const char *folder = local_folder(), *unpack = getenv("TFBUNDLE_UNPACK");
    int fd = lock_folder(folder, LOCK_SH);
    const char *entry = find(folder, image);
    if (!entry) {
        close(fd);
        fd = lock_folder(folder, LOCK_EX);
        entry = find(folder, image);
    }
    if (!entry)
        sweep(folder, linger_seconds());
    if (!entry && !(unpack && strcmp(unpack, "1") == 0))
        entry = add(folder, image, true);
    if (!entry)
        entry = add(folder, image, false);
    const char *root = format("%s/root", entry);
    start_up_hold(root);
    utimes(entry, NULL);
    have_watched(folder, entry);
    close(fd);
    return root;
}

void copies_clean(void)
{
    const char *folder = local_folder();
    int fd = lock_folder(folder, LOCK_EX);
    sweep(folder, 0);
    close(fd);
}
