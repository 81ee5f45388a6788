#include "common/job_note.h"

#include <dirent.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <time.h>

#include "common/bundle.h"
#include "common/local_folder.h"
#include "common/packed.h"
#include "common/processes.h"
#include "common/sharing.h"
#include "common/watcher.h"

enum {
    FUSE_MAGIC = 0x65735546
};

struct note {
    const char *bundle, *folder, *path;
    const char *host;      /* This node's notes have ":HOST:" in their names. */
    const char *batch_job; /* Unless NULL, this is "VARIABLE=ID", which its processes all have. */
    bool made_folder;
};

static volatile sig_atomic_t is_suspended;

/* One watcher serves all ranks of a step on this node. It holds a socket's abstract name, which
 * needs no file, and which the kernel frees. Returns -1 if another has that name. */
static int take_turn(const struct note *note)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "tfbundle-%jx",
             (uintmax_t)hash_of(note->path));
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

/* A suspended job cannot renew its note, so the note is dated ahead. */
static bool renew(struct note *note, bool is_ahead)
{
    struct timespec ahead = { .tv_sec = time(NULL) + JOB_LONGEST_DAYS * 24L * 3600 };
    mode_t mask = umask(0);
    if (access(note->folder, F_OK) < 0)
        note->made_folder = mkdir(note->folder, JOB_NOTE_FOLDER_MODE) == 0;
    int fd = open(note->path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0644);
    umask(mask);
    if (fd < 0)
        return false;
    futimens(fd, is_ahead ? (struct timespec[]){ ahead, ahead } : NULL);
    close(fd);
    return true;
}

/* A scheduler kills the watcher with its step, so each node clears its own old notes away. */
static void remove_expired(const struct note *note)
{
    DIR *list = opendir(note->folder);
    for (struct dirent *entry; list && (entry = readdir(list));) {
        struct stat status;
        char *path = format("%s/%s", note->folder, entry->d_name);
        if (strstr(entry->d_name, note->host) && local_folder_status(path, &status) &&
            time(NULL) - status.st_mtime > JOB_NOTE_LIFE_SECONDS)
            unlink(path);
        free(path);
    }
    if (list)
        closedir(list);
}

/* Slurm sends SIGTSTP shortly before it stops a job, and SIGTERM while the job may still run. */
static void note_signal(int number)
{
    if (number != SIGTERM)
        is_suspended = number == SIGTSTP;
}

static void renew_while_used(struct note *note, pid_t user)
{
    bool is_ahead = false;
    for (time_t renewed = time(NULL); user;
         user = processes_find_user(note->bundle, note->batch_job, user)) {
        if (is_ahead != is_suspended || labs(time(NULL) - renewed) >= JOB_NOTE_RENEWAL_SECONDS) {
            is_ahead = is_suspended;
            renew(note, is_ahead);
            renewed = time(NULL);
        }
        sleep(1);
    }
}

/* A program may have started since the last look, and found the turn taken. Returns the turn again
 * if there is such a `*user`, and otherwise -1. */
static int give_turn_up(const struct note *note, int turn, pid_t *user)
{
    close(turn);
    *user = processes_find_user(note->bundle, note->batch_job, 0);
    return *user ? take_turn(note) : -1;
}

_Noreturn static void watch(struct note *note, pid_t user)
{
    signal(SIGTERM, note_signal);
    signal(SIGTSTP, note_signal);
    signal(SIGCONT, note_signal);
    remove_expired(note);
    for (int turn = WATCHER_FD; turn >= 0 && renew(note, false);) {
        renew_while_used(note, user);
        unlink(note->path);
        if (note->made_folder)
            rmdir(note->folder);
        turn = give_turn_up(note, turn, &user);
    }
    _exit(0);
}

/* A shipped version is never rebuilt, and a FUSE mount is most often a container's image. */
static bool is_worth_a_lock(const char *bundle)
{
    struct statfs volume;
    return sharing_is_shared_volume(bundle) && !bundle_has(bundle, "../current") &&
           statfs(bundle, &volume) == 0 && volume.f_type != FUSE_MAGIC;
}

/* The request may hang where NFS has no lock daemon, which is why the job does not make it. */
_Noreturn static void watch_with_lock(const struct note *note, pid_t user)
{
    signal(SIGTERM, SIG_IGN);
    signal(SIGALRM, SIG_DFL);
    alarm(JOB_NOTE_LIFE_SECONDS);
    int fd = open(format("%s/" JOB_NOTE_LOCKED_FILE, note->bundle), O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_RDLCK }) < 0)
        _exit(0);
    alarm(0);
    for (int turn = WATCHER_FD; turn >= 0;) {
        while ((user = processes_find_user(note->bundle, note->batch_job, user)))
            sleep(1);
        turn = give_turn_up(note, turn, &user);
    }
    _exit(0);
}

static const char *name_part(const char *variable)
{
    const char *value = value_of(variable);
    return value ? replace_all(format("%.30s", value), "/", "-") : "";
}

void job_note_leave(const char *bundle)
{
    const char *job = sharing_job_variable(), *slash = strrchr(bundle, '/');
    if (!slash || (!job && !sharing_is_shared_volume(bundle)))
        return;
    const char *parent = format("%.*s", (int)(slash - bundle), bundle);
    if (bundle_has(parent, PACKED_ORIGIN))
        return;
    struct utsname host;
    uname(&host);
    struct note note = { bundle, format("%s/" JOB_NOTE_FOLDER, parent),
                         .host = format(":%s:", host.nodename) };
    note.path = format("%s/" JOB_NOTE_BUNDLE "%s:%s:%s:%u", note.folder, slash + 1, host.nodename,
                       name_part(job), name_part("SLURM_STEP_ID"), geteuid());
    /* A batch script uses the bundle between its commands too. Slurm, PBS and SGE all set this. */
    if (job && strcmp(name_part("ENVIRONMENT"), "BATCH") == 0)
        note.batch_job = format("%s=%s", job, getenv(job));
    pid_t user = getpid();
    int turn = take_turn(&note);
    if (turn < 0)
        return;
    if (renew(&note, false)) {
        if (watcher_start(turn))
            watch(&note, user);
    } else if (is_worth_a_lock(bundle) && watcher_start(turn)) {
        watch_with_lock(&note, user);
    }
    close(turn);
}
