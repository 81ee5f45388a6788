/* These decide who may use what tfbundle creates. Modes inside a bundle do not depend on who built
 * it, so the process runs with a loose umask, and everything else asks for its mode here. */
#pragma once

#include "base/base.h"

/* Call this once, before any thread starts. */
void modes_init(void);
/* Gives the process the user's umask again, before it becomes another program. */
void modes_restore_umask(void);

/* Returns the mode that any other program would give `path`: `widest` less the user's umask. Under
 * a default ACL the umask does not count. */
mode_t modes_for_new(const char *path, mode_t widest);
/* Gives `fresh` the mode, group and ACL of `replaced`, which it is about to replace. If there is no
 * such file, `fresh` gets the mode of a new one. */
int modes_take_over(const char *fresh, const char *replaced, mode_t widest, struct error *err);
/* Makes one directory with `mode`, unless it exists. If the group may write in its parent, it may
 * write here too, and the parent's sticky bit is kept. Returns 1 if the directory is new, 0 if not,
 * or -1. */
int modes_create_shared_folder(const char *path, mode_t mode, struct error *err);
