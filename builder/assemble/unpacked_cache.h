/* For --link: each package's installed files, kept in a store and hard-linked into bundles. A file
 * can be edited through any of its links, so every byte is read again before a tree is used. */
#pragma once

#include "assemble/assembly.h"

/* `assembly` needs what its caller sets, but for `items`. `store` is on the bundle's file system.
 */
struct unpacked_cache *unpacked_cache_open(const struct assembly *assembly, const char *store);
/* Whether a sound tree of this file is there; a damaged one is dropped. Safe beside itself. */
bool unpacked_cache_check(struct unpacked_cache *unpacked, const struct locked_package *package);
/* Whether that was so. `trees` may be NULL. */
bool unpacked_cache_has(const struct unpacked_cache *unpacked,
                        const struct locked_package *package);

int unpacked_cache_restore(struct assembly *assembly, struct package *package, struct error *err);
/* For a package that was just installed, scanned and hashed. A failure only earns a warning. */
void unpacked_cache_keep(struct assembly *assembly, const struct package *package);
