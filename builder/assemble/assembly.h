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
    struct texts borrowed_commands; /* Another package may have these entry points too. */
    bool is_compiler;               /* It belongs to the toolchain, which is a prefix of its own. */
    struct tally left_out;          /* The recipe's "exclude" and "headers" dropped these. */
};
DEFINE_LIST(packages, struct package *);

/* A build that renews a project's bundle need not repeat what it shares with that. */
struct predecessor {
    const char *root;        /* Unless NULL, its linked files are judged by size and time alone. */
    const struct lock *lock; /* Unless NULL, the new lock only adds packages to this one. */
    struct texts imports;
};

struct assembly {
    /* The caller sets these. */
    struct arena *arena;
    const struct recipe *recipe;
    const struct lock *lock;
    struct fetch *fetch;             /* Its survey must be done. */
    const struct fetch_items *items; /* Those that are missing get downloaded. */
    struct unpacked_cache *unpacked; /* It is NULL without --link. */
    struct texts cuda_from;          /* These directories replace NVIDIA's packages. */
    const char *root;                /* This directory is created. */
    const char *scratch;             /* This directory exists, and takes temporary files. */
    struct predecessor predecessor;
    size_t jobs;
    bool link; /* The caller opens `unpacked` if this is set. */
    bool bytecode;
    bool dev;       /* The headers are kept. */
    bool compilers; /* The lock's compilers are installed. */
    /* conda's programs go straight to libexec/, and its prefix leads nowhere. That suits tfbundle's
     * own tools, and is the layout of bundles without a directory prefix/. */
    bool is_plain;
    const char *fixed_prefix; /* Unless NULL, the files will lie here, and are told so. */
    struct map built;    /* It maps the name of each source that has been built to its wheel. */
    struct map trees;    /* own_code_open() maps the name of each project to its project_tree. */
    bool keeps_archives; /* A directory's archive is carried, as the bundle under repair did. */

    struct stage *stage;
    struct spare_threads spare;
    struct packages packages;
    struct stage_owner own; /* It owns the files that tfbundle adds. */
    struct texts dropped;   /* These PyPI projects are absent on purpose. */
    /* It is a release such as "3.6". Without Python, it and the next two are NULL. */
    const char *python;
    const char *stdlib, *site_packages;
    struct bytecode_index *index; /* With the plain layout, bytecode goes to __pycache__ instead. */
    bool has_bytecode;            /* Some has been compiled already. */
    struct texts links_driver;    /* These top-level Python packages link libcuda.so.1. */
    const struct pair *hook_facts; /* These fill in the files of payload/python. */
};

/* Installs everything but the source archives that are still to be built. */
int assembly_lay_out(struct assembly *assembly, struct error *err);
/* Builds and installs those that need no compiler. */
int assembly_add_sources(struct assembly *assembly, struct error *err);
/* Builds a wheel with the staged Python, and makes it the package's archive. */
int assembly_build_wheel(struct assembly *assembly, struct package *package, struct error *err);
/* Adds bytecode, hashes and RECORD files. */
int assembly_finish(struct assembly *assembly, struct error *err);

/* Returns where the store keeps what is known of a source's build: its log, or its wheel's hash. */
const char *assembly_build_record(const struct assembly *assembly,
                                  const struct locked_package *source);

/* Prepares to run the staged Python in a clean environment. The caller adds arguments. */
struct process assembly_python(const struct assembly *assembly);
