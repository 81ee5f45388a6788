/* The manifest records a bundle's files and needs. docs/bundle.md describes the format. */
#pragma once

#include "bundle/bundle.h"
#include "formats/fatbin.h"
#include "recipe/lock.h"
#include "stage/stage_private.h"

#define MANIFEST_PATH "share/tfbundle/manifest.json"

enum {
    MANIFEST_FORMAT = 1,
    MANIFEST_ID_DIGITS = 12 /* A bundle's ID is the start of its manifest's SHA-256. */
};

/* A gap is something that a file asks the loader for, and would not get. */
struct gap {
    const char *file, *package;
    const char *library, *symbol; /* Either may be NULL. */
    const char *text;
    const char *reason; /* This says why the gap is allowed. Without it, the audit fails. */
};
DEFINE_LIST(gaps, struct gap *);

struct needs_code {
    const char *file;
    struct fatbin_targets targets;
    const char *compiled_for; /* Unless NULL, the build compiled it from this package's source. */
};
DEFINE_LIST(gpu_code_list, struct needs_code *);

/* A node must offer these; docs/bundle.md explains each field. Any string may be NULL. */
struct needs {
    const char *glibc, *glibc_file; /* The second is the file that needs this glibc. */
    const char *cuda, *driver, *cudnn, *cudnn_release, *framework;
    bool cublas_patched, cufft_replaced, gpu_code_incomplete;
    struct texts cpu, libraries, preload;
    struct gpu_code_list gpu_code;
};

struct manifest_package {
    const struct locked_package *locked;
    struct texts skipped_scripts;
};
DEFINE_LIST(manifest_packages, const struct manifest_package *);

struct manifest {
    const struct recipe *recipe;
    const char *recipe_sha256, *python;
    bool bytecode, dev;
    struct texts cuda_from;
    struct needs needs;
    struct manifest_packages packages;
    struct gaps gaps;
    const struct json *projects; /* It may be NULL. */
};

struct manifest_summary {
    uint64_t size_bytes, file_count;
    char id[MANIFEST_ID_DIGITS + 1];
};

/* Adds the manifest to a stage that has been sealed. */
int manifest_write(const struct manifest *manifest, struct stage *stage,
                   const struct stage_owner *owner, struct manifest_summary *summary,
                   struct error *err);
/* Does the same for a packed version of `bundle`. */
int manifest_write_packed(const struct bundle *bundle, struct stage *stage,
                          const struct stage_owner *owner, struct error *err);
void manifest_add_needs(struct json *document, const struct needs *needs);
void manifest_add_gaps(struct json *document, const struct gaps *gaps);

struct manifest_file {
    struct json *document;
    struct digest digest;
    uint64_t size_bytes;
    const struct platform *platform;
};

int manifest_read(struct arena *arena, const char *bundle, struct manifest_file *out,
                  struct error *err);
bool manifest_is_bundle(const char *folder);
bool manifest_is_id(const char *name);
