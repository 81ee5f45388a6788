/* Restores a damaged bundle in place, one rename for each file, so that jobs may go on running. */
#pragma once

#include "bundle/verify.h"
#include "stage/stage_private.h"

struct repair {
    struct arena *arena;
    const struct bundle *bundle;
    size_t jobs;
    const char *fresh_root; /* The rebuilt stage will be here. */
    const char *scratch;    /* a folder on the bundle's file system */
    /* Builds the bundle's files afresh, into a sealed stage. Called once at most. */
    int (*rebuild)(void *context, struct stage **fresh, struct error *err);
    void *context;

    struct texts restored, moved, impossible; /* of paths */
    const char *aside;                        /* where the added files went, or NULL */
};

/* `verdict` is the bundle's state, before and afterwards. */
int repair_bundle(struct repair *repair, struct verdict *verdict, struct error *err);
