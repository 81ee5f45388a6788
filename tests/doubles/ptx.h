/* This interprets the integer subset of PTX, and refuses what it does not know. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct ptx_launch {
    unsigned blocks, threads;
    void **parameters;
    /* Returns host memory for four bytes at a device address, or NULL if none was allocated. */
    uint32_t *(*word_at)(uint64_t address);
};

bool ptx_has_entry(const char *source, const char *name);
/* Returns 10 * major + minor of the .version line, or 0. */
int ptx_version(const char *source);
bool ptx_run(const char *source, const struct ptx_launch *launch);
