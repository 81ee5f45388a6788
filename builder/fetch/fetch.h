/* This turns a lock's packages into checked files on disk, from a directory, the store or the
 * network. */
#pragma once

#include "fetch/registries.h"
#include "recipe/lock.h"

struct fetch_item {
    const struct locked_package *locked;
    const char *path; /* The file is here, or will be. */
    bool present;     /* Its hash is right. A file that is not needed has no path. */
    const char *problem, *address;
    int errnum;
};
DEFINE_LIST(fetch_items, struct fetch_item *);

struct fetch {
    struct arena *arena;
    const char *store;
    const char *from;   /* Unless NULL, this flat directory is searched first. */
    const char *output; /* Unless NULL, this flat directory takes the downloads. */
    bool offline;
    bool is_pinning; /* The files have no hashes yet, so any content will do. */
    size_t jobs;
    struct registries registries;
    struct fetch_items items; /* They are in the lock's order. */

    /* The rest is optional. */
    const char *spare_store; /* It takes the downloads that the store cannot. */
    bool store_is_read_only;
    bool (*is_unpacked)(void *unpacked_context,
                        /* A file that this accepts is not needed. Each is asked about once. */
                        const struct locked_package *file);
    /* This is called after a failed download too. */
    void (*on_download)(void *listener, const struct fetch_item *item);
    void *unpacked_context, *listener;
};

/* Fills `items` and checks the hash of every file that is already on disk. */
int fetch_survey(struct fetch *fetch, const struct locked_packages *files, struct error *err);
/* Returns true if PyPI is needed, and neither the settings nor the host's pip say where it is. */
bool fetch_lacks_pypi(struct fetch *fetch);
/* Downloads those of `items` that are missing. The error lists every file that cannot be had. */
int fetch_download(struct fetch *fetch, const struct fetch_items *items, struct error *err);
