/* An assembly lays a lock's packages out as a bundle in a stage. */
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
    struct stage_entries entries; /* The package installed these. */
    struct stage_entries added;   /* These include its links to licences and scripts. */
    struct map members;    /* Hard links find their target here, by its name in the archive. */
    const char *dist_info; /* Only an installed wheel has one. */
    struct texts skipped_scripts;
    struct texts borrowed_commands; /* These entry points name modules of other packages. */
    struct tally left_out;          /* The recipe's "exclude" and "headers" dropped these. */
};
DEFINE_LIST(packages, struct package *);

struct assembly {
    /* The caller sets these. */
    struct arena *arena;
    const struct recipe *recipe;
    const struct lock *lock;
    struct fetch *fetch;             /* Its survey must be done. */
    const struct fetch_items *items; /* Those that are missing get downloaded. */
    struct unpacked_cache *unpacked; /* It is NULL without --link. */
    struct texts cuda_from;          /* These folders replace NVIDIA's packages. */
    const char *root;                /* This folder is created. */
    const char *scratch;             /* This folder exists, and takes temporary files. */
    size_t jobs;
    bool link; /* The caller opens `unpacked` if this is set. */
    bool bytecode;
    bool dev; /* The headers are kept. */

    struct stage *stage;
    struct spare_threads spare;
    struct packages packages;
    struct stage_owner own; /* It owns the files that tfbundle adds. */
    struct texts dropped;   /* These PyPI projects are absent on purpose. */
    /* It is a release such as "3.6". Without Python, it and the next two are NULL. */
    const char *python;
    const char *stdlib, *site_packages;
    struct texts links_driver; /* These top-level Python packages link libcuda.so.1. */
};

/* Installs everything that the audit will judge. */
int assembly_lay_out(struct assembly *assembly, struct error *err);
/* Adds bytecode, source archives, hashes and RECORD files. */
int assembly_finish(struct assembly *assembly, struct error *err);

/* Prepares to run the staged Python in a clean environment. The caller adds arguments. */
struct process assembly_python(const struct assembly *assembly);
