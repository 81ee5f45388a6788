/* This reads what the dynamic loader reads in an ELF file. Only the modules elf_* use libelf. */
#pragma once

#include "formats/fatbin.h"
#include "tables/platform.h"

struct elf_import {
    const char *name;
    const char *version, *library; /* Both are NULL unless the symbol is versioned. */
    bool weak;
};
DEFINE_LIST(elf_imports, struct elf_import *);

struct elf_file {
    bool is_program, wants_executable_stack;
    bool packs_relocations; /* It has DT_RELR, which glibc reads from 2.36 on. */
    const char *soname;     /* It may be NULL. */
    const char *run_path;   /* It is DT_RUNPATH, else DT_RPATH, else NULL. */
    bool is_runpath;
    struct texts needed;
    struct elf_imports imports;
    struct texts versions;    /* The file defines these symbol versions. */
    int cpu_level;            /* It is 2 to 4 if the file asks for x86-64-v2 to v4. */
    uint64_t alignment_bytes; /* It loads where pages are no larger than this. */
    struct elf_span fatbin, relocatable_fatbin; /* These sections hold GPU code. */
    struct fatbin_targets gpu_code;
    const char *gpu_code_fault; /* Unless NULL, it says why that code cannot be read. */

    /* The rest is private. Exports are kept as sorted hashes, because a framework has 100 MB of
     * names. */
    uint64_t *exports;
    size_t export_count;
    uint64_t rpath_tag_offset, runpath_tag_offset, run_path_offset;
    size_t run_path_room;
};

/* Call this once, before any thread starts. */
void elf_file_init(void);
/* `*out` is NULL unless the file is a dynamically linked program or library for `platform`. */
int elf_file_read(struct arena *arena, const struct platform *platform, int fd,
                  struct elf_file **out, struct error *err);
/* Names the processor of a program or library that is not for `platform`, or returns NULL. */
const char *elf_file_other_processor(const struct platform *platform, int fd);
/* A reference is hashed once, and then looked for in many files. A NULL `version` accepts any. */
struct elf_reference {
    uint64_t key, unversioned_key;
};
struct elf_reference elf_reference_to(const char *name, const char *version);
bool elf_file_exports(const struct elf_file *file, struct elf_reference reference);
/* Returns what follows $ORIGIN or ${ORIGIN} at the start of a run path's entry, or NULL. */
const char *elf_after_origin(const char *entry);
/* Leaves the file with one DT_RPATH of `run_path`, or none if that is empty. No byte moves, so
 * `run_path` must be no longer than the present one. It is borrowed. */
int elf_file_set_rpath(struct elf_file *file, int fd, const char *run_path, struct error *err);
