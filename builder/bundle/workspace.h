/* A workspace is a hidden directory beside a command's destination. Work happens there and is
 * published by a rename, so a killed command leaves the old state or the new one. */
#pragma once

#include "base/base.h"

struct workspace {
    struct arena *arena;
    const char *destination; /* It is absolute. */
    const char *folder;
    const char *bundle;  /* This directory does not exist yet. */
    const char *scratch; /* This one does. */
    const char *kept;    /* What was not deleted of a replaced bundle lies here. It may be NULL. */
};

/* Clears away what killed commands left beside `destination`, and brings back a bundle that one
 * of them had moved aside. */
void workspace_recover(struct arena *arena, const char *destination);
/* Fails unless the destination is free or an empty directory, or a bundle and `force` is set. */
int workspace_check_destination(const char *destination, bool force, struct error *err);

int workspace_create(struct arena *arena, const char *destination, struct workspace *workspace,
                     struct error *err);
/* The top directory keeps the mode of what it replaces, and otherwise follows the umask. A bundle
 * that a job uses is not replaced, even with `force`. */
int workspace_publish(struct workspace *workspace, bool force, struct error *err);
/* Gives the workspace a visible name and adds `report`. Returns its path, or NULL. */
const char *workspace_keep(const struct workspace *workspace, const char *report);
void workspace_discard(const struct workspace *workspace);
