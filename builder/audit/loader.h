/* This models how glibc's dynamic loader finds libraries. */
#pragma once

#include "audit/subject.h"

struct loaded {
    const struct audit_file *entry;
    const char
        *origin;     /* $ORIGIN is the directory that it was found in, before links are followed. */
    const char *via; /* This names the rule that found it, or is NULL if it was opened by path. */
    const struct loaded *parent; /* This asked for it. DT_RPATH is inherited along this chain. */
};
DEFINE_LIST(loaded_objects, struct loaded *);

/* A loader stands for one process. Set the first three fields, and leave the rest zero. */
struct loader {
    struct arena *arena;
    const struct search_scope *scope;
    const struct map *imported; /* A soname that no search finds is looked up here, unless NULL. */
    struct loaded_objects objects; /* They are in load order. */
    size_t linked;                 /* This many of them have had their dependencies loaded. */
    struct map names;              /* It maps each name that was asked for to its object. */
    bool uses_driver, incomplete;  /* It is incomplete if some library was not found. */
};

/* Each loads a file and everything that it needs, and returns it or NULL. The first file of a
 * process is its program. `asker` may be NULL. */
const struct loaded *loader_open_path(struct loader *loader, const char *path);
const struct loaded *loader_open_name(struct loader *loader, const struct loaded *asker,
                                      const char *name);
bool loader_defines(const struct loader *loader, const char *name, const char *version);
/* Returns true for a library that is assumed to be there, and is not searched for. */
bool loader_trusts(const struct search_scope *scope, const char *name);
