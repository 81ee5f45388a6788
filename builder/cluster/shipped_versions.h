/* DEST/NAME on shared storage: a folder for each version, and the link `current`. There are no
 * locks. Every change is one rename within this folder. docs/shipping.md describes the layout. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "base/list.h"

struct shelf {
    struct arena *arena;
    const char *name, *folder, *modules; /* the last is DEST/modulefiles/NAME */
    gid_t group;                         /* to give new files; -1 if they get DEST's anyway */
};

struct shelf_version {
    const char *id;
    struct timespec shipped;
};

/* Makes whatever folders are missing. `destination` is absolute. */
int shelf_create(struct arena *arena, const char *destination, const char *name,
                 struct shelf *shelf, struct error *err);
/* `folder` is DEST/NAME, as the user typed it. */
int shelf_open(struct arena *arena, const char *folder, struct shelf *shelf, struct error *err);

const char *shelf_path(const struct shelf *shelf, const char *name);
/* Of struct shelf_version, oldest first. */
struct list shelf_versions(const struct shelf *shelf);
/* These two give an ID, or NULL. The second is what `id` replaced, if that is still there. */
const char *shelf_current(const struct shelf *shelf);
const char *shelf_before(const struct shelf *shelf, const char *id);

/* Announces the next `current`, which from then on is not pruned. Switch or withdraw afterwards. */
int shelf_announce(const struct shelf *shelf, const char *id, struct error *err);
int shelf_switch(const struct shelf *shelf, struct error *err);
void shelf_withdraw(const struct shelf *shelf);
int shelf_note_before(const struct shelf *shelf, const char *id, const char *before,
                      struct error *err);

/* Returns 1 if it removed the version, 0 if that is current or about to be, or -1. */
int shelf_remove(const struct shelf *shelf, const char *id, struct error *err);
