/* For --link, a store keeps each package's installed files, and bundles hard-link them. A file can
 * be edited through any of its links, so every byte is checked again before it is used. */
#pragma once

#include "assemble/assembly.h"

/* The caller must have filled in `assembly`, apart from `items`. `store` is on the bundle's file
 * system. */
struct unpacked_cache *unpacked_cache_open(const struct assembly *assembly, const char *store);
/* Returns true if a sound copy is cached, and drops a damaged one. Several threads may call
 * this. */
bool unpacked_cache_check(struct unpacked_cache *unpacked, const struct locked_package *package);
/* Returns what unpacked_cache_check() found. `unpacked` may be NULL. */
bool unpacked_cache_has(const struct unpacked_cache *unpacked,
                        const struct locked_package *package);

int unpacked_cache_restore(struct assembly *assembly, struct package *package, struct error *err);
/* Caches a package that was just installed, scanned and hashed. A failure is only a warning. */
void unpacked_cache_keep(struct assembly *assembly, const struct package *package);
