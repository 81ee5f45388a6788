/* The audit's subject is a staged bundle, or an environment on disk. */
#pragma once

#include "formats/elf_file.h"
#include "recipe/lock.h"

struct audit_file {
    const char *path, *package;
    struct elf_file *elf;        /* This is NULL for a link, and for a file that is not ELF. */
    const char *other_processor; /* Unless NULL, the file is compiled for this. */
};
DEFINE_LIST(audit_files, const struct audit_file *);

/* A scope holds the files that a loader can see: those of a staged bundle, or of this whole
 * host. */
struct search_scope {
    /* Returns the ELF file that `path` leads to, or NULL. Relative paths start at the subject. */
    const struct audit_file *(*find)(void *context, const char *path);
    /* Returns a descriptor, or -1. */
    int (*open)(void *context, const struct audit_file *file, struct error *err);
    void *context;
    struct texts library_path; /* This stands for LD_LIBRARY_PATH. */
    /* The rest is set only for a host. Without it, glibc and the driver are assumed to be there,
     * and only run paths that start with $ORIGIN are followed. */
    const char *working_folder;
    const struct platform *platform;
    struct texts preload; /* This stands for LD_PRELOAD. */
    struct map installed; /* The loader's cache maps each soname to a path. */
};

struct audit_subject {
    struct arena *arena;
    struct search_scope scope;
    struct audit_files files; /* These ELF files are judged. */
    const char *interpreter;  /* Libraries are loaded into this program, unless it is NULL. */
    const char *opener; /* This library opens the recipe's "opens". If NULL, the program does. */
    const struct recipe *recipe;
    /* The rest is set only for a bundle. */
    struct audit_files all_files;
    const struct lock *lock;
};
