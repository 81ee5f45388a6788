/* Hashes many files on several threads, and several on each thread where lanes pay. */
#pragma once

#include "base/hash.h"
#include "parallel/spare_threads.h"

struct hash_batch {
    /* Only the order of work depends on this. */
    uint64_t (*expected_bytes)(const void *item);
    /* Returns a descriptor, which the batch closes, or -1. */
    int (*open)(void *context, void *item, struct error *err);
    /* `digest` is NULL, and `err` says why, if the file cannot be opened or read. Returning -1
     * ends the batch. */
    int (*finish)(void *context, void *item, const struct digest *digest, uint64_t size_bytes,
                  struct error *err);
    void *context;
};

/* Works on this thread and on any spare ones. */
int hash_batch_run(struct spare_threads *spare, const struct list *items, struct hash_batch batch,
                   struct error *err);
