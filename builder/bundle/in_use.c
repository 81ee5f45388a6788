/* bin/python and tfbundle-run hold a shared lock on their bundle's folder, which shows any user's
 * job. /proc shows the rest: programs that were started directly, and jobs of older bundles. */
#include "bundle/in_use.h"

#include <sys/file.h>
#include <time.h>

#include "bundle/overlay.h"

enum {
    PROC_FILE_LIMIT_BYTES = 64 << 20,
    START_TIME_FIELD = 19 /* It counts from the state, in /proc/PID/stat. */
};

static bool is_locked(const char *folder)
{
    auto_close int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

/* Returns the NUL-separated words of a process's `cmdline` or `environ`. */
static struct texts read_words(struct arena *arena, const char *process, const char *name)
{
    auto_error struct error ignored = { 0 };
    auto_buffer struct buffer text = { 0 };
    struct texts words = { 0 };
    file_read(arena_format(arena, "%s/%s", process, name), PROC_FILE_LIMIT_BYTES, &text, &ignored);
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

static bool has_files_open(struct arena *arena, const char *process, const char *folder)
{
    struct texts links = { 0 },
                 descriptors = folder_list_or_empty(arena, arena_format(arena, "%s/fd", process));
    texts_add_all(arena, &links, "exe", "cwd", NULL);
    LIST_EACH (descriptor, &descriptors)
        LIST_ADD(arena, &links, arena_format(arena, "fd/%s", descriptor));
    LIST_EACH (link, &links) {
        const char *target = file_link_target(arena, arena_format(arena, "%s/%s", process, link));
        if (target && path_is_within(target, folder))
            return true;
    }
    return strstr(
        file_read_or_empty(arena, arena_format(arena, "%s/maps", process), PROC_FILE_LIMIT_BYTES),
        arena_format(arena, " %s/", folder));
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

/* The working folder of another user's process is hidden, so a relative path is tried from each
 * folder above the bundle. */
static bool leads_into(struct arena *arena, const char *word, const char *bundle)
{
    for (const char *folder = bundle; strchr(word, '/') && *path_base(folder);) {
        folder = *word == '/' ? "/" : path_parent(arena, folder);
        const char *path = arena_format(arena, "%s/%s", folder, word), *real = NULL;
        auto_error struct error ignored = { 0 };
        if (file_absolute(arena, path, &real, &ignored) == 0 && path_is_within(real, bundle) &&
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
                : leads_into(arena, words.items[i], question->known_as))
            return true;
    }
    return false;
}

static bool is_user(const char *pid, const struct use_question *question)
{
    auto_arena struct arena *arena = arena_new();
    const char *process = arena_format(arena, "/proc/%s", pid);
    if (strtol(pid, NULL, 10) == getpid())
        return question->count_own_shell && has_activated(arena, process, question->known_as);
    if (!file_link_target(arena, arena_format(arena, "%s/exe", process)))
        return names_a_program(arena, process, question);
    return has_files_open(arena, process, question->folder) ||
           has_activated(arena, process, question->known_as);
}

const char *in_use_by(struct arena *arena, const struct use_question *question)
{
    struct texts names = folder_list_or_empty(arena, "/proc");
    LIST_EACH (name, &names) {
        if (text_matches(name, "[0-9]*") && is_user(name, question))
            return arena_format(arena, "process %s", name);
    }
    return is_locked(question->folder) ? "a job of another user" : NULL;
}
