/* bin/python and tfbundle-run hold a shared lock on their bundle's directory, which shows any
 * user's job. /proc shows the rest: programs that were started directly, and jobs of older bundles.
 */
#include "bundle/in_use.h"

#include <sys/file.h>
#include <time.h>

#include "bundle/job_notes.h"
#include "bundle/manifest.h"
#include "bundle/overlay.h"
#include "common/processes.h"

enum {
    PROC_FILE_LIMIT_BYTES = 64 << 20,
    START_TIME_FIELD = 19 /* It counts from the state, in /proc/PID/stat. */
};

#define LOCK_HOLDER "a job on this host that you may not look into"

/* A file system without locks has no holder. */
static bool has_lock_holder(int fd)
{
    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

/* Returns the NUL-separated words of a process's `cmdline` or `environ`. */
static struct texts read_words(struct arena *arena, const char *process, const char *name)
{
    auto_buffer struct buffer text = { 0 };
    struct texts words = { 0 };
    file_read(arena_format(arena, "%s/%s", process, name), PROC_FILE_LIMIT_BYTES, &text,
              IGNORE_ERROR);
    for (size_t at = 0; at < text.size; at += strlen(text.data + at) + 1)
        LIST_ADD(arena, &words, arena_copy(arena, text.data + at));
    return words;
}

static bool has_activated(struct arena *arena, const char *process, const char *bundle)
{
    struct texts variables = read_words(arena, process, "environ");
    LIST_EACH (variable, &variables) {
        if (!text_after(variable, "TFBUNDLE_ROOT=") && !text_after(variable, "TFBUNDLE_ACTIVE="))
            continue;
        struct texts roots = texts_split(arena, strchr(variable, '=') + 1, ":");
        LIST_EACH (root, &roots) {
            if (text_equal(root, bundle) || text_equal(overlay_bundle(arena, root), bundle))
                return true;
        }
    }
    return false;
}

/* Returns when a process started, in seconds since 1970. */
static double start_time(struct arena *arena, const char *process)
{
    const char *state =
        strrchr(file_read_or_empty(arena, arena_format(arena, "%s/stat", process), 4096), ')');
    struct texts fields = texts_split(arena, state ? state + 1 : "", " ");
    struct timespec now, uptime;
    clock_gettime(CLOCK_REALTIME, &now);
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    double ticks =
        fields.count > START_TIME_FIELD ? strtod(fields.items[START_TIME_FIELD], NULL) : 0;
    return (double)(now.tv_sec - uptime.tv_sec) + (double)(now.tv_nsec - uptime.tv_nsec) / 1e9 +
           ticks / (double)sysconf(_SC_CLK_TCK);
}

/* The working directory of another user's process is hidden, so a relative path is tried from each
 * directory above the bundle. */
static bool leads_into(struct arena *arena, const char *word, const char *bundle)
{
    for (const char *folder = bundle; strchr(word, '/') && *path_base(folder);) {
        folder = *word == '/' ? "/" : path_parent(arena, folder);
        const char *path = arena_format(arena, "%s/%s", folder, word), *real = NULL;
        if (file_absolute(arena, path, &real, IGNORE_ERROR) == 0 && path_is_within(real, bundle) &&
            !text_equal(real, bundle))
            return true;
    }
    return false;
}

/* Of another user's process only the command line can be read. Its first two words are the
 * program, and perhaps a script. */
static bool names_a_program(struct arena *arena, const char *process,
                            const struct use_question *question)
{
    struct texts words = read_words(arena, process, "cmdline");
    for (size_t i = 0; i < words.count && i < 2; i++) {
        if (question->link && strstr(arena_format(arena, "/%s", words.items[i]), question->link)
                ? start_time(arena, process) <= question->link_until
                : leads_into(arena, words.items[i], question->folder))
            return true;
    }
    return false;
}

static bool is_user(const char *number, const struct use_question *question)
{
    auto_arena struct arena *arena = arena_new();
    const char *process = arena_format(arena, "/proc/%s", number), *folder = question->folder;
    pid_t pid = (pid_t)strtol(number, NULL, 10);
    if (pid == getpid())
        return question->counts_idle && has_activated(arena, process, folder);
    if (!question->counts_idle && processes_is_helper(pid))
        return false;
    const char *place = file_link_target(arena, arena_format(arena, "%s/cwd", process));
    if (!place)
        return names_a_program(arena, process, question);
    return processes_has_files(pid, folder) ||
           (question->counts_idle &&
            (path_is_within(place, folder) || has_activated(arena, process, folder)));
}

static const char *find_process(struct arena *arena, const struct use_question *question)
{
    struct texts numbers = folder_list_or_empty(arena, "/proc");
    LIST_EACH (number, &numbers) {
        if (!text_matches(number, "[0-9]*") || !is_user(number, question))
            continue;
        const char *name = text_trimmed_copy(
            arena, file_read_or_empty(arena, arena_format(arena, "/proc/%s/comm", number), 64));
        return arena_format(arena, "process %s (%s) on this host", number,
                            text_is_printable(name) ? name : "?");
    }
    return NULL;
}

const char *in_use_by(struct arena *arena, const struct use_question *question)
{
    const char *user = find_process(arena, question);
    if (user)
        return user;
    auto_close int fd = open(question->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return has_lock_holder(fd) ? LOCK_HOLDER : job_notes_find(arena, question->folder);
}

/* A job reads its files by their paths, so it cannot keep a bundle that another replaces. The lock
 * and the notes are asked last, because they are quick, and so stay true until the swap. */
int in_use_shut_out(const char *folder, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    const char *user = find_process(arena, &(struct use_question){ .folder = folder });
    if (!user && job_notes_find_running(arena, folder, &user, err) < 0)
        return -1;
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot open '%s'", folder);
    if (!user && has_lock_holder(fd))
        user = LOCK_HOLDER;
    if (!user)
        return fd;
    close(fd);
    error_set(err, "'%s' is in use by %s, so it is not replaced", folder, user);
    return error_add_line(err,
                          "Build again when that has ended, or choose another directory with -o. "
                          "'tfbundle ship' gives new jobs a new version while old ones run.");
}

int in_use_refuse(const char *folder, struct error *err)
{
    if (!manifest_is_bundle(folder))
        return 0;
    auto_close int fd = in_use_shut_out(folder, err);
    return fd < 0 ? -1 : 0;
}
