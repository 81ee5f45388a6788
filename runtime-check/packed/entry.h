/* An entry is one mount or copy of a packed version, in the user's local directory. It is a
 * directory:
 *
 *   root/              the bundle
 *   tfbundle-version   a link to the version
 *   unfinished         its maker locks this file, and renews its time while it works
 *   whole              the same file, renamed last and removed first, so no half copy is used
 *   watcher            the one process that removes the entry once it is idle locks this
 *
 * Its maker and its users hold a shared lock on the entry, and whoever removes it an exclusive one.
 * Nobody blocks on a lock, so a process that is stopped holds up nobody else. */
#pragma once

#include <dirent.h>
#include <stdbool.h>

#define ENTRY_UNFINISHED "unfinished"
#define ENTRY_WHOLE "whole"
/* A mount has this in its name. */
#define ENTRY_MOUNT "-mount-"

/* Each entry of this node has a name that starts with this. */
char *entry_prefix(void);
/* Returns the path of the next one in `list` that starts with `prefix`, or NULL at the end. */
char *entry_next(DIR *list, const char *folder, const char *prefix);
bool entry_is_mount(const char *entry);
/* Returns a descriptor that holds a lock of that kind, or -1 with errno set. */
int entry_lock(const char *path, int kind);

/* The caller holds the entry. */
void entry_remove(const char *entry);
/* Starts a watcher, unless the entry has one. */
void entry_have_watched(const char *entry);
/* Removes the entries of a directory that are not in use. Unless `at_once`, they must have been
 * idle for a while. The time of `progress_fd` is renewed meanwhile, unless that is -1. */
void entry_sweep(const char *folder, bool at_once, int progress_fd);
