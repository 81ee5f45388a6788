#include "common/watcher.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/processes.h"

void watcher_detach(int kept)
{
    setsid();
    if (kept >= 0)
        dup2(kept, WATCHER_FD);
    DIR *open_files = opendir("/proc/self/fd");
    for (struct dirent *entry; open_files && (entry = readdir(open_files));) {
        int fd = (int)strtod(entry->d_name, NULL);
        if (fd != dirfd(open_files) && (kept < 0 || fd != WATCHER_FD))
            close(fd);
    }
    if (open_files)
        closedir(open_files);
    for (int stream = 0; stream < 3; stream++)
        open("/dev/null", O_RDWR);
    if (chdir("/") < 0)
        _exit(1);
}

/* The second fork keeps the watcher from being a child that the job's program would wait for. */
bool watcher_start(int kept)
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_NAME, PROCESSES_WATCHER);
        watcher_detach(kept);
        if (fork() == 0)
            return true;
        _exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    return false;
}
