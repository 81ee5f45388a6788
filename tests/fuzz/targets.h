/* Each target feeds any bytes to parsers of our own, and aborts if a property fails. */
#pragma once

#include "base/stream.h"

struct fuzz_target {
    const char *name;
    void (*run)(struct arena *arena, struct bytes input);
};

/* Aborts on an unknown name. */
const struct fuzz_target *fuzz_find(const char *name);
void fuzz_run(const struct fuzz_target *target, const void *data, size_t size);
