/* A driver can crash or hang its caller, so all driver work happens in child processes. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct child {
    double started;
    pid_t pid;
    int output_fd; /* what it prints, in a file without a name; or -1 */
    bool *returned;
};

/* Zeroed memory that children share with their parent. */
void *child_shared_memory(size_t size_bytes);

/* Seconds, without those in which the probe was suspended. Call it often while waiting. */
double child_clock(void);

/* Like fork: true in the child, which must end with child_exit() or an exec. */
bool child_start(struct child *child);
_Noreturn void child_exit(const struct child *child);
/* NULL if the child reached child_exit(). Otherwise says how it ended: "crashed (...)", "hung for
 * ...", or "exited with status ...". */
const char *child_wait(const struct child *child, int limit_seconds);
/* The last line that it printed, or "". */
const char *child_last_line(const struct child *child);
