#include "base/process.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/modes.h"
#include "base/sandbox.h"
#include "base/url_secrets.h"

enum {
    QUOTED_LINES = 25,
    OUTPUT_LIMIT_BYTES = 128 << 20
};

const char *process_find(struct arena *arena, const char *name)
{
    if (strchr(name, '/'))
        return name;
    const char *path = text_from_environment("PATH");
    struct texts folders = texts_split(arena, path ? path : "/usr/bin:/bin", ":");
    LIST_EACH (folder, &folders) {
        char *candidate = arena_format(arena, "%s/%s", folder, name);
        if (file_size(candidate) >= 0 && access(candidate, X_OK) == 0)
            return candidate;
    }
    return NULL;
}

/* All that a child needs is made before the fork. */
struct launch {
    const char *program;
    struct texts environment;
    struct sandbox sandbox;
};

static bool inherits(const struct process *process, const char *name)
{
    return !process->isolated && (!process->sandbox_in || sandbox_passes_on(name));
}

static struct texts build_environment(struct arena *arena, const struct process *process,
                                      struct texts result)
{
    struct texts names = { 0 }, fixed = { 0 };
    LIST_EACH (variable, &result)
        LIST_ADD(arena, &fixed, arena_slice(arena, variable, strcspn(variable, "=")));
    /* What the program prints is read here, and colours would garble it. */
    if (!process->isolated) {
        texts_add_all(arena, &names, "FORCE_COLOR", "CLICOLOR_FORCE", "PYTHON_COLORS", "NO_COLOR",
                      NULL);
        LIST_ADD(arena, &result, "NO_COLOR=1");
    }
    LIST_EACH (change, &process->environment) {
        const char *name = arena_slice(arena, change, strcspn(change, "="));
        LIST_ADD(arena, &names, name);
        if (strchr(change, '=') && !texts_have(&fixed, name))
            LIST_ADD(arena, &result, change);
    }
    for (char **variable = environ; *variable; variable++) {
        const char *name = arena_slice(arena, *variable, strcspn(*variable, "="));
        if (inherits(process, name) && !texts_have(&names, name))
            LIST_ADD(arena, &result, *variable);
    }
    return result;
}

static int prepare(struct arena *arena, const struct process *process, struct launch *launch,
                   struct error *err)
{
    struct texts of_sandbox = { 0 };
    launch->program = process_find(arena, process->argv.items[0]);
    if (!launch->program)
        return error_set(err, "'%s' is not on PATH", process->argv.items[0]);
    if (process->sandbox_in &&
        sandbox_create(arena, process->sandbox_in, &launch->sandbox, &of_sandbox, err) < 0)
        return -1;
    launch->environment = build_environment(arena, process, of_sandbox);
    return 0;
}

/* Returns only if the program cannot be started. */
static void execute(const struct process *process, const struct launch *launch)
{
    static char *const no_variables[] = { NULL };
    if (process->sandbox_in)
        sandbox_leave_network(&launch->sandbox);
    execve(launch->program, (char **)process->argv.items,
           launch->environment.items ? (char **)launch->environment.items : no_variables);
}

int process_become_sandboxed(struct arena *arena, char **words, struct error *err)
{
    struct process process = { .sandbox_in = *words };
    struct launch launch = { 0 };
    for (words += *words != NULL; *words && **words != '/'; words++)
        LIST_ADD(arena, &process.environment, *words);
    for (; *words; words++)
        LIST_ADD(arena, &process.argv, *words);
    if (process.argv.count == 0)
        return error_usage(err, SANDBOX_OPTION " needs a directory, and a program's absolute path");
    if (prepare(arena, &process, &launch, err) < 0)
        return -1;
    process_restore_inheritance();
    execute(&process, &launch);
    return error_errno(err, "cannot start '%s'", launch.program);
}

void process_restore_inheritance(void)
{
    modes_restore_umask();
    signal(SIGPIPE, SIG_DFL);
}

/* Runs between fork and exec in a threaded program, so it allocates nothing. */
static _Noreturn void exec_in_child(const struct process *process, const struct launch *launch,
                                    int channels[3][2])
{
    static const char failure[] = "the program cannot be started from this file system\n";
    setpgid(0, 0);
    process_restore_inheritance();
    /* What an isolated program makes goes into a bundle. */
    if (process->isolated)
        umask(022);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int i = 0; i < 3; i++)
        dup2(channels[i][1], i);
    if (!process->folder || chdir(process->folder) == 0)
        execute(process, launch);
    _exit(write(STDERR_FILENO, failure, sizeof(failure) - 1) < 0 ? 126 : 127);
}

/* Feeds the input and drains both outputs until the program closes them. */
static int exchange(const struct process *process, int channels[3][2], struct buffer printed[3],
                    struct error *err)
{
    struct bytes input = process->input;
    double deadline = interrupt_clock_seconds() + process->limit_seconds;
    while (channels[1][0] >= 0 || channels[2][0] >= 0) {
        if (input.size == 0)
            fd_release(&channels[0][0]);
        struct pollfd waits[] = { { channels[0][0], POLLOUT, 0 },
                                  { channels[1][0], POLLIN, 0 },
                                  { channels[2][0], POLLIN, 0 } };
        poll(waits, COUNT_OF(waits), 100);
        if (!process->is_cleanup && interrupt_check(err) < 0)
            return -1;
        if (process->limit_seconds > 0 && interrupt_clock_seconds() > deadline)
            return error_set(err, "did not finish within %.0f seconds", process->limit_seconds);
        if (waits[0].revents) {
            ssize_t sent = send(waits[0].fd, input.data, input.size, MSG_NOSIGNAL | MSG_DONTWAIT);
            if (sent >= 0)
                input = (struct bytes){ input.data + sent, input.size - (size_t)sent };
            else if (errno != EAGAIN)
                input.size = 0;
        }
        for (int i = 1; i < 3; i++) {
            char chunk[65536];
            ssize_t got = waits[i].revents ? read(waits[i].fd, chunk, sizeof(chunk)) : 0;
            if (got > 0)
                buffer_add(&printed[i], chunk, (size_t)got);
            else if (waits[i].revents)
                fd_release(&channels[i][0]);
            if (printed[i].size > OUTPUT_LIMIT_BYTES)
                return error_set(err, "printed more than %s", text_size(OUTPUT_LIMIT_BYTES).text);
        }
    }
    return 0;
}

static int supervise(pid_t child, struct process *process, int channels[3][2],
                     struct buffer printed[3], struct error *err)
{
    int result = exchange(process, channels, printed, err), status = 0;
    if (result < 0 && kill(-child, SIGKILL) < 0)
        kill(child, SIGKILL);
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return error_errno(err, "was lost");
    process->is_undecided = result < 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    if (result == 0 && WIFSIGNALED(status))
        return error_set(err, "was ended by a signal (%s)", strsignal(WTERMSIG(status)));
    if (result == 0 && WEXITSTATUS(status) != 0)
        return error_set(err, "exit status %d", WEXITSTATUS(status));
    return result;
}

/* Element 0 of each pair is our end. Input is a socket, where a write cannot raise SIGPIPE. */
static bool open_channels(int channels[3][2])
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channels[0]) == 0 &&
           pipe2(channels[1], O_CLOEXEC) == 0 && pipe2(channels[2], O_CLOEXEC) == 0;
}

/* The variables are not shown, because passwords are passed in them. */
static const char *command_text(struct arena *arena, const struct process *process)
{
    struct texts words = { 0 };
    LIST_EACH (word, &process->argv)
        LIST_ADD(arena, &words,
                 strchr(word, '\n') ? "SCRIPT" : path_for_shell(arena, url_redact(arena, word)));
    return texts_join(arena, &words, " ");
}

int process_run(struct arena *arena, struct process *process, struct error *err)
{
    struct launch launch = { 0 };
    process->output = process->messages = "";
    if (prepare(arena, process, &launch, err) < 0)
        return -1;
    log_verbose("run: %s", command_text(arena, process));
    int channels[3][2] = { { -1, -1 }, { -1, -1 }, { -1, -1 } };
    struct buffer printed[3] = { { 0 } };

    pid_t child = open_channels(channels) ? fork() : -1;
    process->is_undecided = child < 0;
    if (child == 0)
        exec_in_child(process, &launch, channels);
    for (int i = 0; i < 3; i++)
        fd_release(&channels[i][1]);
    int result = child < 0 ? error_errno(err, "cannot start")
                           : supervise(child, process, channels, printed, err);
    for (int i = 0; i < 3; i++)
        fd_release(&channels[i][0]);

    if (printed[1].data)
        process->output = arena_adopt(arena, printed[1].data, free);
    if (printed[2].data)
        process->messages = arena_adopt(arena, printed[2].data, free);
    process->output_size = printed[1].size;
    if (result == 0)
        return 0;
    struct texts lines = texts_split(arena, process->messages, "\r\n");
    for (size_t i = lines.count > QUOTED_LINES ? lines.count - QUOTED_LINES : 0; i < lines.count;
         i++)
        error_add_line(err, "  | %s", lines.items[i]);
    error_wrap(err, "%s", path_base(launch.program));
    log_verbose("failed: %s", err->message);
    return -1;
}
