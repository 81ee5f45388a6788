/* Copies a bundle to shared storage, verifies the copy and makes it the current version. */
#pragma once

#include "bundle/bundle.h"
#include "cluster/shipped_versions.h"

struct shipment {
    struct arena *arena;
    const struct bundle *bundle;
    const char *destination, *name;
    size_t jobs;
    bool check_space;
    bool takes_files; /* The bundle was made for this on the same volume, so it is hard-linked. */

    struct shipped_versions versions;
    const char *path;     /* The version lies here. */
    const char *replaced; /* This ID was current before. It may be NULL. */
    bool was_there;
    uint64_t written_bytes, shared_bytes, shared_files;
};

/* Checks the destination, and makes its directories. Call this first. */
int ship_open(struct shipment *shipment, struct error *err);
int ship_bundle(struct shipment *shipment, struct error *err);
