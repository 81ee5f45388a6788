/* Lays a lock's files out as a bundle in a stage. */
#pragma once

#include "base/process.h"
#include "fetch/fetch.h"
#include "stage/stage_private.h"

struct tally {
    uint64_t file_count, size_bytes;
};

struct package {
    struct stage_owner owner;
    const struct locked_package *locked;
    const char *archive;
    struct stage_entries entries; /* of struct stage_entry: what it installed */
    struct stage_entries added;   /* those and its links to licences and scripts */
    struct map members;           /* member name to entry, for hard links */
    const char *dist_info;        /* of an installed wheel, else NULL */
    struct texts skipped_scripts;
    struct texts borrowed_commands; /* entry points into modules of other packages */
    struct tally left_out;          /* by the recipe's "exclude" and "headers" */
};
DEFINE_LIST(packages, struct package *);

struct assembly {
    /* Set by the caller. */
    struct arena *arena;
    const struct recipe *recipe;
    const struct lock *lock;
    struct fetch *fetch; /* surveyed */
    const struct fetch_items
        *items; /* of struct fetch_item; those that are missing get downloaded */
    struct unpacked_cache *unpacked; /* for --link; or NULL */
    struct texts cuda_from;          /* folders that replace NVIDIA's packages */
    const char *root;                /* the folder to create */
    const char *scratch;             /* an existing folder for temporary files */
    size_t jobs;
    bool link; /* The caller opens `unpacked` if this is set. */
    bool bytecode;
    bool dev; /* keep the headers */

    struct stage *stage;
    struct spare_threads spare;
    struct packages packages;
    struct stage_owner own; /* owns what tfbundle adds */
    struct texts dropped;   /* PyPI projects that are deliberately absent */
    const char *python;     /* "3.6", or NULL; then the next two are NULL too */
    const char *stdlib, *site_packages;
    struct texts links_driver; /* top-level Python packages that link libcuda.so.1 */
};

/* Everything up to a working tree, which the audit can judge. */
int assembly_lay_out(struct assembly *assembly, struct error *err);
/* Bytecode, source archives, hashes and RECORD files. */
int assembly_finish(struct assembly *assembly, struct error *err);

/* Runs the staged Python with a clean environment. The caller adds arguments. */
struct process assembly_python(const struct assembly *assembly);
