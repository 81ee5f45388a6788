#include "common/hold.h"

#include <sys/file.h>

#include "common/bundle.h"
#include "common/job_note.h"

enum {
    /* Shell scripts choose low descriptors for themselves, and most of all those below 10. */
    FIRST_FD = 200,
    FIRST_FD_UNDER_LOW_LIMIT = 10,
    FD_COUNT = 16,
    SWAP_WAIT_MICROSECONDS = 10000,
    SWAP_WAIT_COUNT = 500
};

static bool is_held(const char *bundle)
{
    for (int fd = FIRST_FD; fd < FIRST_FD + FD_COUNT && fcntl(fd, F_GETFD) >= 0; fd++) {
        if (strcmp(link_target(format("/proc/self/fd/%d", fd)), bundle) == 0)
            return true;
    }
    return false;
}

void hold_descriptor(int fd)
{
    if (fcntl(fd, F_DUPFD, FIRST_FD) < 0)
        fcntl(fd, F_DUPFD, FIRST_FD_UNDER_LOW_LIMIT);
    close(fd);
}

/* NFS keeps a lock on a directory within this node, so it costs the server nothing. Where it fails,
 * the job goes on without it. A build holds the lock for the moment in which it swaps two bundles,
 * and the path then leads to the new one. */
void hold_bundle(const char *bundle)
{
    if (is_held(bundle))
        return;
    for (int tries = 0; tries < SWAP_WAIT_COUNT; tries++) {
        int fd = open(bundle, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd >= 0 && (flock(fd, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK)) {
            hold_descriptor(fd);
            break;
        }
        if (fd < 0 && errno != ENOENT)
            break;
        if (fd >= 0)
            close(fd);
        usleep(SWAP_WAIT_MICROSECONDS);
    }
    job_note_leave(bundle);
}
