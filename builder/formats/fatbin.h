/* The GPUs that a library has code for. NVIDIA does not publish this format; the tests compare
 * the result with cuobjdump's. */
#pragma once

#include "formats/elf_file.h"

struct fatbin_targets {
    struct texts sass, ptx; /* of strings such as "70" and "90a", in ascending order */
    const char *ptx_isa;    /* the newest, or NULL */
};

/* Adds what one section holds. Reads headers only, so nothing is decompressed. */
int fatbin_read(struct arena *arena, int fd, struct elf_span section,
                struct fatbin_targets *targets, struct error *err);
