/* Turns a lock's files into checked files on disk, from a folder, the store or the network. */
#pragma once

#include "fetch/registries.h"
#include "recipe/lock.h"

struct fetch_item {
    const struct locked_package *locked;
    const char *path; /* where it is, or will be */
    bool present;     /* and its hash is right; or else it is not needed, and has no path */
    const char *problem, *address;
};
DEFINE_LIST(fetch_items, struct fetch_item *);

struct fetch {
    struct arena *arena;
    const char *store;
    const char *from;   /* a flat folder to look in first, or NULL */
    const char *output; /* a flat folder that downloads go to in place of the store, or NULL */
    bool offline;
    bool is_pinning; /* the files have no hashes yet: any content will do, and goes to `output` */
    size_t jobs;
    struct registries registries;
    struct fetch_items items; /* of struct fetch_item, in the lock's order */

    /* All optional. */
    const char *spare_store; /* takes the downloads if the store is read-only */
    bool (*is_unpacked)(void *unpacked_context,
                        const struct locked_package *file); /* asked once for each file */
    void (*on_download)(void *listener, const struct fetch_item *item); /* whether it came or not */
    void *unpacked_context, *listener;
};

/* Fills `items` and checks the hash of every file that is already on disk. */
int fetch_survey(struct fetch *fetch, const struct locked_packages *files, struct error *err);
/* Whether downloading needs PyPI, and neither the settings nor the host's pip say where it is. */
bool fetch_lacks_pypi(struct fetch *fetch);
/* Downloads those of `items` that are missing. The error lists every file that cannot be had. */
int fetch_download(struct fetch *fetch, const struct fetch_items *items, struct error *err);
