/* The engine cannot go on without memory or descriptors. Python reports that it has ended. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

_Noreturn static inline void fatal(const char *what, const char *cause)
{
    fprintf(stderr, "tfbundle: engine: %s: %s\n", what, cause);
    _exit(1);
}

static inline void *must_have(void *allocated)
{
    if (!allocated)
        fatal("cannot go on", "out of memory");
    return allocated;
}

/* The result is zeroed, and has room for one item more, such as a NUL. */
static inline void *allocate(size_t count, size_t size)
{
    return must_have(calloc(count + 1, size));
}
