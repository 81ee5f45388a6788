/* This restores a damaged bundle with one rename for each file, so that jobs may go on running. */
#pragma once

#include "bundle/verify.h"
#include "stage/stage_private.h"

struct repair {
    struct arena *arena;
    const struct bundle *bundle;
    size_t jobs;
    const char *fresh_root; /* The rebuilt stage will be here. */
    const char *scratch;    /* This directory is on the bundle's file system. */
    /* Builds the bundle's files afresh, into a sealed stage. It is called at most once. */
    int (*rebuild)(void *context, struct stage **fresh, struct error *err);
    void *context;

    struct texts restored, moved, impossible;
    const char *aside; /* Added and changed files went here. It is NULL if there were none. */
};

/* `verdict` gives the bundle's state before the repair, and receives its state afterwards. */
int repair_bundle(struct repair *repair, struct verdict *verdict, struct error *err);
