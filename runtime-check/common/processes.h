/* This asks /proc which processes use a directory, which finds those that hold no lock. It sees
 * only what its user may see. Watchers call it for weeks, so it keeps no memory. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Our background processes have this name. */
#define PROCESSES_WATCHER "tfbundle-watch"

/* Returns true if the process runs a program from the absolute `folder`, or has a file of it mapped
 * or open. */
bool processes_has_files(pid_t pid, const char *folder);
/* Returns true for a watcher, and for the daemons of a mount. */
bool processes_is_helper(pid_t pid);
/* Returns a process, other than this one and the helpers, that has files of `folder`, or else 0.
 * Unless `text` is NULL, so does one whose working directory, command line or environment has a
 * word that ends with it, or a path below it. `likely` is asked first. */
pid_t processes_find_user(const char *folder, const char *text, pid_t likely);
