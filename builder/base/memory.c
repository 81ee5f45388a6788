#include <stdatomic.h>

#include "base/base.h"

enum {
    CLEAN_UP_LIMIT = 8
};

struct allocation {
    struct allocation *next;
    void *pointer;
    void (*release)(void *);
};

struct arena {
    _Atomic(struct allocation *) newest;
};

/* Whichever thread runs out of memory reads these. They are set before any thread starts. */
static char *clean_up[CLEAN_UP_LIMIT + 3] = { "tfbundle", MEMORY_CLEAN_UP };

void memory_note_work_folder(const char *folder)
{
    size_t count = 0;
    while (clean_up[count])
        count++;
    if (count + 1 < COUNT_OF(clean_up))
        clean_up[count] = strdup(folder);
}

void *memory_check(void *pointer)
{
    if (pointer)
        return pointer;
    fputs("tfbundle: out of memory. If 'ulimit -v' limits it, try -j 1, or build inside a job.\n",
          stderr);
    /* Starting afresh ends the other threads, and frees the memory that cleaning up needs. */
    if (clean_up[2])
        execv("/proc/self/exe", clean_up);
    _exit(EXIT_FAILURE);
}

struct arena *arena_new(void)
{
    return memory_check(calloc(1, sizeof(struct arena)));
}

void arena_free(struct arena **arena)
{
    struct allocation *allocation = *arena ? atomic_load(&(*arena)->newest) : NULL;
    while (allocation) {
        struct allocation *next = allocation->next;
        allocation->release(allocation->pointer);
        free(allocation);
        allocation = next;
    }
    free(*arena);
    *arena = NULL;
}

void *arena_adopt(struct arena *arena, void *pointer, void (*release)(void *))
{
    struct allocation *allocation = memory_check(malloc(sizeof(*allocation)));
    *allocation =
        (struct allocation){ atomic_load(&arena->newest), memory_check(pointer), release };
    while (!atomic_compare_exchange_weak(&arena->newest, &allocation->next, allocation))
        continue;
    return pointer;
}

void *arena_alloc(struct arena *arena, size_t size_bytes)
{
    return arena_adopt(arena, calloc(1, size_bytes ? size_bytes : 1), free);
}

void *arena_duplicate(struct arena *arena, const void *value, size_t size_bytes)
{
    return memcpy(arena_alloc(arena, size_bytes), value, size_bytes);
}

char *arena_copy(struct arena *arena, const char *text)
{
    return arena_adopt(arena, strdup(text), free);
}

char *arena_slice(struct arena *arena, const char *text, size_t length)
{
    return arena_adopt(arena, strndup(text, length), free);
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = text_vformat(format, values);
    va_end(values);
    return arena_adopt(arena, text, free);
}
