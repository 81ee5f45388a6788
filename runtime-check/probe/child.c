#include "probe/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/bundle.h"

void *child_shared_memory(size_t size_bytes)
{
    void *memory =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        fail(1, "out of memory");
    return memory;
}

static time_t now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

/* A child stuck in the kernel survives SIGKILL, and must not keep the caller's pipes open. */
static void detach(void)
{
    int nowhere = open("/dev/null", O_RDWR);
    for (int fd = 0; nowhere >= 0 && fd < 3; fd++)
        dup2(nowhere, fd);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
}

const char *child_run(void (*work)(void *context), void *context, int limit_seconds)
{
    bool *returned = child_shared_memory(sizeof(bool));
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    pid_t child = fork();
    if (child < 0)
        fail(1, "cannot start a process: %s", strerror(errno));
    if (child == 0) {
        detach();
        work(context);
        *returned = true;
        _exit(0);
    }
    int status = 0;
    for (time_t deadline = now_seconds() + limit_seconds; waitpid(child, &status, WNOHANG) == 0;
         usleep(2000)) {
        if (now_seconds() > deadline) {
            kill(child, SIGKILL);
            return format("hung for %d seconds", limit_seconds);
        }
    }
    if (WIFSIGNALED(status))
        return format("crashed (%s)", strsignal(WTERMSIG(status)));
    return *returned ? NULL : format("ended the process with status %d", WEXITSTATUS(status));
}
