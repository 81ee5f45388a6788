#include "run/require_gpu.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/bundle.h"

enum {
    FIRST_VERDICT = 10,
    NAMES_BYTES = 4096 /* A pipe holds this much without a reader, and 64 UUIDs fit. */
};

_Noreturn static void become_probe(const char *root, bool pick, const char *timeout, pid_t parent)
{
    const char *probe = format("%s/bin/tfbundle-check", root);
    /* However tfbundle-run ends, its probe must not go on holding a GPU. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    execl(probe, probe, "--quiet", pick ? "--pick" : "--job", timeout ? "--timeout" : NULL, timeout,
          (char *)NULL);
    fail(1, "cannot start %s: %s", probe, strerror(errno));
}

void require_gpu(const char *root, bool pick, const char *timeout)
{
    int ends[2], status = 0;
    /* The command must inherit the caller's own choice for this signal. */
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid(), child = pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0 ? -1 : fork();
    if (child < 0)
        fail(1, "cannot start the probe: %s", strerror(errno));
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        become_probe(root, pick, timeout, parent);
    }
    close(ends[1]);
    bool ended = waitpid(child, &status, 0) == child && WIFEXITED(status);
    signal(SIGCHLD, inherited);
    int verdict = ended ? WEXITSTATUS(status) : 1;
    const char *allowed = getenv("TFBUNDLE_ALLOW_CPU");
    if (verdict >= FIRST_VERDICT && !pick && allowed && strcmp(allowed, "1") == 0) {
        fputs("tfbundle-run: going on all the same, because TFBUNDLE_ALLOW_CPU is 1\n", stderr);
        return;
    }
    if (verdict != 0)
        fail(verdict, "the probe did not pass, so the command was not started");
    char names[NAMES_BYTES] = "";
    if (read(ends[0], names, sizeof(names) - 1) > 0)
        setenv("CUDA_VISIBLE_DEVICES", format("%.*s", (int)strcspn(names, "\n"), names), 1);
    else if (pick)
        fail(1, "the probe named no GPU");
}
