/* This reads a pylock.toml as uv prints it, with one file on each line. Users' own files may be any
 * TOML, and go through project_reader.h. */
#pragma once

#include "base/base.h"

struct pylock_file {
    const char *name, *address;
    const char *sha256, *day; /* Each is NULL if the index does not tell. */
    int64_t size_bytes;       /* It is -1 if the index does not tell. */
};
DEFINE_LIST(pylock_files, const struct pylock_file *);

struct pylock_package {
    const char *name, *version;
    const struct pylock_file *file; /* This is the best wheel, or else the source archive. */
    bool is_source, is_direct;      /* A direct one was given by its path. */
    /* These have that file's name and server, and other bytes for all that is known. It is among
     * them. */
    struct pylock_files namesakes;
};
DEFINE_LIST(pylock_packages, struct pylock_package *);

/* Leaves out the packages that were given by path, and fails on any other that it cannot read. */
int pylock_read(struct arena *arena, const char *text, struct pylock_packages *packages,
                struct error *err);
