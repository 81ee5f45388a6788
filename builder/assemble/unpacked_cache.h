/* For --link: each package's installed files, kept in a store and hard-linked into bundles. A file
 * can be edited through any of its links, so every byte is read again before a tree is used. */
#pragma once

#include "assemble/assembly.h"

/* `assembly` needs what its caller sets, but for `items`. `store` is on the bundle's file system.
 */
struct trees *trees_open(const struct assembly *assembly, const char *store);
/* Whether a sound tree of this file is there; a damaged one is dropped. Safe beside itself. */
bool trees_check(struct trees *trees, const struct lock_file *file);
/* Whether that was so. `trees` may be NULL. */
bool trees_have(const struct trees *trees, const struct lock_file *file);

int trees_restore(struct assembly *assembly, struct package *package, struct error *err);
/* For a package that was just installed, scanned and hashed. A failure only earns a warning. */
void trees_keep(struct assembly *assembly, const struct package *package);
