/* The record of every file in a bundle and of what it needs. docs/bundle.md describes the format.
 */
#pragma once

#include "audit/audit.h"

#define MANIFEST_PATH "share/tfbundle/manifest.json"
enum {
    MANIFEST_FORMAT = 1,
    MANIFEST_ID_DIGITS = 12
};

struct manifest_summary {
    uint64_t size_bytes, file_count;
    const char *id; /* the first 12 digits of the manifest's SHA-256 */
};

/* Needs a sealed stage. */
int manifest_write(const struct assembly *assembly, const struct audit *audit,
                   struct manifest_summary *summary, struct error *err);

struct manifest_file {
    struct json *document;
    struct digest digest;
    uint64_t size_bytes;
};

int manifest_read(struct arena *arena, const char *bundle, struct manifest_file *out,
                  struct error *err);
bool manifest_is_bundle(const char *folder);
/* Adds "cuda", and "driver": the oldest that was released with that CUDA. */
void manifest_add_gpu_needs(struct json *object, const struct recipe *recipe);
