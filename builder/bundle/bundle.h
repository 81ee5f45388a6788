/* This reads a finished bundle from its manifest. */
#pragma once

#include "formats/json.h"
#include "recipe/carried.h"
#include "tables/platform.h"

struct bundle_file {
    const char *path, *package;
    const char *link; /* It is NULL for a file, which has the next three. */
    const char *sha256;
    uint64_t size_bytes;
    bool executable;
};
DEFINE_LIST(bundle_files, struct bundle_file *);

struct bundle {
    const char *root; /* It is absolute and has no links, so it stays the same version. */
    const char *id, *name;
    const char *summary, *python; /* Either may be NULL. */
    const struct platform *platform;
    const struct json *manifest;
    struct bundle_files files; /* The last is the manifest itself. */
    struct map by_path;        /* It also has EDITED_PATH, which is ours but is never copied. */
    uint64_t size_bytes;
};
DEFINE_LIST(bundles, struct bundle *);

int bundle_open(struct arena *arena, const char *path, struct bundle *bundle, struct error *err);
/* Says that this file is not what the manifest says, and what repairs it. Returns -1. */
int bundle_fail_on_damage(const char *root, const char *path, struct error *err);
