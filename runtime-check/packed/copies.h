/* This keeps the mounts and copies of packed versions in the user's local folder.
 *
 * Each is a folder HOST+KEY+RANDOM, with the bundle in root/. The file "whole" appears last and
 * goes first, so a half copy is never used. Whoever adds or removes one locks the local folder, and
 * every user of one holds a shared lock on its root. The kernel frees both when a process dies. */
#pragma once

#include "packed/image.h"

/* Returns the bundle on this node, held for this process and its children. Exits on failure. */
const char *copies_provide(const struct image *image);
/* Removes every copy that is not in use. */
void copies_clean(void);
