#pragma once

#include <stddef.h>
#include <stdint.h>

/* Defines an exported function that returns a status. */
#define API(name, ...)                                                                             \
    __attribute__((visibility("default"))) int name(__VA_ARGS__);                                  \
    int name(__VA_ARGS__)

/* Returns the host memory behind a range of device addresses, or NULL. */
__attribute__((visibility("default"))) void *cuDoubleMemory(uint64_t address, size_t size);
/* Returns the free bytes of the current GPU. */
__attribute__((visibility("default"))) uint64_t cuDoubleFreeMemory(void);
