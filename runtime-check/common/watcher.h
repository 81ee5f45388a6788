/* A watcher is a background process that outlives the command that started it. */
#pragma once

#include <stdbool.h>

/* Returns true in the new watcher, which must end with _exit(), and false in the caller. The
 * watcher keeps the descriptor `kept`, as WATCHER_FD. */
bool watcher_start(int kept);
/* Leaves the job's session, and lets go of its streams and every descriptor but `kept`. */
void watcher_detach(int kept);

enum {
    WATCHER_FD = 3
};
