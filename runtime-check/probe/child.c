#include "probe/child.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "common/bundle.h"

enum {
    TAIL_BYTES = 1000
};
#define LONGEST_GAP_SECONDS 0.25

void *child_shared_memory(size_t size_bytes)
{
    void *memory =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        fail(1, "out of memory");
    return memory;
}

double child_clock(void)
{
    static double last, awake;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double now = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
    /* A waiting probe asks far more often, so a longer gap means that its job was suspended. */
    awake += now - last < LONGEST_GAP_SECONDS ? now - last : LONGEST_GAP_SECONDS;
    last = now;
    return awake;
}

/* Old kernels have no memfd, and containers may have no writable /tmp. */
static int open_nameless_file(void)
{
    int fd = (int)syscall(SYS_memfd_create, "output", 0);
    if (fd >= 0)
        return fd;
    FILE *file = tmpfile();
    return file ? fileno(file) : -1;
}

bool child_start(struct child *child)
{
    *child =
        (struct child){ child_clock(), 0, open_nameless_file(), child_shared_memory(sizeof(bool)) };
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    child->pid = fork();
    if (child->pid < 0)
        fail(1, "cannot start a process: %s", strerror(errno));
    if (child->pid > 0)
        return false;
    /* A child stuck in the kernel survives SIGKILL, and must not keep the caller's pipes open. */
    int nowhere = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < 3; fd++)
        dup2(fd > 0 && child->output_fd >= 0 ? child->output_fd : nowhere, fd);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    return true;
}

void child_exit(const struct child *child)
{
    *child->returned = true;
    _exit(0);
}

const char *child_wait(const struct child *child, int limit_seconds)
{
    int status = 0;
    for (; waitpid(child->pid, &status, WNOHANG) == 0; usleep(1000)) {
        if (child_clock() - child->started > limit_seconds) {
            kill(child->pid, SIGKILL);
            return format("hung for %d s", limit_seconds);
        }
    }
    if (WIFSIGNALED(status))
        return format("crashed (%s)", strsignal(WTERMSIG(status)));
    return *child->returned ? NULL : format("exited with status %d", WEXITSTATUS(status));
}

const char *child_last_line(const struct child *child)
{
    char tail[TAIL_BYTES + 1] = "";
    off_t size = lseek(child->output_fd, 0, SEEK_END);
    ssize_t length =
        pread(child->output_fd, tail, TAIL_BYTES, size > TAIL_BYTES ? size - TAIL_BYTES : 0);
    while (length > 0 && tail[length - 1] == '\n')
        tail[--length] = '\0';
    const char *start = strrchr(tail, '\n');
    return format("%s", start ? start + 1 : tail);
}

char *child_output(const struct child *child)
{
    char *text = read_text(format("/proc/self/fd/%d", child->output_fd));
    return text ? text : format("%s", "");
}
