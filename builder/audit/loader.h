/* A model of how the dynamic loader finds libraries, confined to a staged bundle. */
#pragma once

#include "assemble/stage.h"

struct loaded {
    const struct stage_entry *entry;
    const char *origin;          /* $ORIGIN: the folder it was found in, which a link can change */
    const struct loaded *parent; /* what asked for it; run paths are inherited along this chain */
};

/* One process. Starts zeroed but for the first four fields. */
struct loader {
    struct arena *arena;
    const struct stage *stage;
    const char *folder;           /* searched last: the program's run path, or NULL */
    const struct map *preloaded;  /* soname to entry, used if no search finds it; or NULL */
    struct list objects;          /* of struct loaded, in load order */
    struct map names;             /* the names asked for so far, to struct loaded */
    bool uses_driver, incomplete; /* incomplete: some library was not found */
};

/* Loads the file at `path` and everything that it needs. */
void loader_open(struct loader *loader, const char *path);
/* Whether any loaded object defines the symbol. */
bool loader_defines(const struct loader *loader, const char *name, const char *version);
