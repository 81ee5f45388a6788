/* A model of how glibc's dynamic loader finds libraries. */
#pragma once

#include "audit/subject.h"

struct loaded {
    const struct audit_file *entry;
    const char *origin;          /* $ORIGIN: the folder it was found in, which a link can change */
    const char *via;             /* what made it win; NULL if it was opened by path */
    const struct loaded *parent; /* what asked for it; DT_RPATH is inherited along this chain */
};
DEFINE_LIST(loaded_objects, struct loaded *);

/* One process. Starts zeroed but for the first three fields. */
struct loader {
    struct arena *arena;
    const struct search_scope *scope;
    const struct map *imported;    /* soname to entry, used if no search finds it; or NULL */
    struct loaded_objects objects; /* of struct loaded, in load order */
    size_t linked;                 /* how many of them have had their needs loaded */
    struct map names;              /* the names asked for so far, to struct loaded */
    bool uses_driver, incomplete;  /* incomplete: some library was not found */
};

/* Each loads a file and everything that it needs, and returns it or NULL. The first file of a
 * process is its program. `asker` may be NULL. */
const struct loaded *loader_open_path(struct loader *loader, const char *path);
const struct loaded *loader_open_name(struct loader *loader, const struct loaded *asker,
                                      const char *name);
/* Whether any loaded object defines the symbol. */
bool loader_defines(const struct loader *loader, const char *name, const char *version);
/* Whether the library is one that this world takes on trust. */
bool loader_trusts(const struct search_scope *scope, const char *name);
