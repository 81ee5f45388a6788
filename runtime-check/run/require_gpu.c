#include "run/require_gpu.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/bundle.h"

void require_gpu(const char *root, bool pick)
{
    const char *probe = format("%s/bin/tfbundle-check", root);
    int ends[2], status = 0;
    /* The command must inherit the caller's own choice for this signal. */
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (child < 0)
        fail(1, "cannot start the probe: %s", strerror(errno));
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        execl(probe, probe, pick ? "--pick" : "--quiet", (char *)NULL);
        fail(1, "cannot start %s: %s", probe, strerror(errno));
    }
    close(ends[1]);
    bool ended = waitpid(child, &status, 0) == child && WIFEXITED(status);
    signal(SIGCHLD, inherited);
    if (!ended || WEXITSTATUS(status) != 0)
        fail(ended ? WEXITSTATUS(status) : 1, "no usable GPU, so the command was not started");
    if (!pick)
        return;
    /* One short line, which the pipe held without a reader. */
    char name[256] = "";
    if (read(ends[0], name, sizeof(name) - 1) <= 0)
        fail(1, "the probe named no GPU");
    name[strcspn(name, "\n")] = '\0';
    setenv("CUDA_VISIBLE_DEVICES", name, 1);
}
