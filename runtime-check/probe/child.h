/* A driver can crash or hang its caller, so all driver work happens in child processes. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct child {
    double started;
    pid_t pid;
    int output_fd; /* This nameless file takes its output, unless it is -1. */
    bool *returned;
};

/* Returns zeroed memory that children share with their parent. */
void *child_shared_memory(size_t size_bytes);

/* Counts the seconds in which the probe was not suspended. Call it often while waiting. */
double child_clock(void);

/* Forks, and returns true in the child, which must end with child_exit() or an exec. */
bool child_start(struct child *child);
_Noreturn void child_exit(const struct child *child);
/* Returns NULL if the child reached child_exit(). Otherwise it says how the child ended: "crashed
 * (...)", "hung for ...", or "exited with status ...". */
const char *child_wait(const struct child *child, int limit_seconds);
/* Returns the last line that the child printed, or "". */
const char *child_last_line(const struct child *child);
/* Returns all that it printed, or "". */
char *child_output(const struct child *child);
