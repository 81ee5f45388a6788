/* DEST/NAME on shared storage has a directory for each version, and the link `current`. Every
 * change is one rename within it, so it needs no locks. docs/shipping.md describes the layout. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "base/base.h"

struct shipped_versions {
    struct arena *arena;
    const char *name, *folder, *modules; /* The last is DEST/modulefiles/NAME. */
    gid_t group; /* New files are given this. It is -1 if they get DEST's group anyway. */
};

struct shipped_version {
    const char *id;
    struct timespec shipped;
};
DEFINE_LIST(version_list, struct shipped_version *);

/* Makes whatever directories are missing. `destination` is absolute. */
int shipped_versions_create(struct arena *arena, const char *destination, const char *name,
                            struct shipped_versions *versions, struct error *err);
/* `folder` is DEST/NAME, as the user typed it. */
int shipped_versions_open(struct arena *arena, const char *folder,
                          struct shipped_versions *versions, struct error *err);

const char *shipped_versions_path(const struct shipped_versions *versions, const char *name);
/* The oldest comes first. */
struct version_list shipped_versions_list(const struct shipped_versions *versions);
/* These two give an ID, or NULL. The second is what `id` replaced, if that is still there. */
const char *shipped_versions_current(const struct shipped_versions *versions);
const char *shipped_versions_previous(const struct shipped_versions *versions, const char *id);

/* Returns the name of a link beside the versions, such as "stable", that names `id`, or NULL. */
const char *shipped_versions_link_to(const struct shipped_versions *versions, const char *id);
/* Returns the latest time, in seconds since 1970, at which `id` may have been current. */
double shipped_versions_replaced_at(const struct shipped_versions *versions, const char *id);
/* Reads every file. Files that were added do not count. */
int shipped_versions_check_whole(const struct shipped_versions *versions, const char *id,
                                 struct error *err);
/* Clears away what killed commands left. */
void shipped_versions_recover(const struct shipped_versions *versions);

/* Announces the next `current`, which from then on is not pruned. Switch or withdraw afterwards. */
int shipped_versions_announce(const struct shipped_versions *versions, const char *id,
                              struct error *err);
int shipped_versions_switch(const struct shipped_versions *versions, struct error *err);
void shipped_versions_withdraw(const struct shipped_versions *versions);
int shipped_versions_note_previous(const struct shipped_versions *versions, const char *id,
                                   const char *before, struct error *err);

/* Renames a version to `held` and returns 1, or returns 0 if it is current or about to be, or -1.
 * After a 1, nobody ships it again until its removal is ended. */
int shipped_versions_take_away(const struct shipped_versions *versions, const char *id,
                               const char *held, struct error *err);
void shipped_versions_end_removal(const struct shipped_versions *versions, const char *id);
