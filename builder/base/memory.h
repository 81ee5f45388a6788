/* Allocation never fails: it ends the command. An arena holds whatever lives as long as a command
 * does. */
#pragma once

#include <stdlib.h>

#include "base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Once memory runs out, tfbundle starts again with this option and the directories that were noted.
 * It removes its temporaries there, and fails. */
#define MEMORY_CLEAN_UP "--clean-up-after-failure"
void memory_note_work_folder(const char *folder);
/* Ends the command if an allocation returned NULL. */
void *memory_check(void *pointer) __attribute__((returns_nonnull));

static inline void memory_release(void *variable)
{
    free(*(void **)variable);
}
#define auto_free __attribute__((cleanup(memory_release)))

/* An arena owns everything that is allocated from it. Threads may share one. */
struct arena;

struct arena *arena_new(void);
void arena_free(struct arena **arena);
#define auto_arena __attribute__((cleanup(arena_free)))

/* Hands `pointer` to the arena, which calls `release` on it. Returns `pointer`. */
void *arena_adopt(struct arena *arena, void *pointer, void (*release)(void *));
void *arena_alloc(struct arena *arena, size_t size_bytes) __attribute__((returns_nonnull));
void *arena_duplicate(struct arena *arena, const void *value, size_t size_bytes)
    __attribute__((returns_nonnull));
/* Allocates a struct, and initialises it with the remaining arguments. */
#define ARENA_NEW(arena, type, ...)                                                                \
    ((type *)arena_duplicate(arena, &(type){ __VA_ARGS__ }, sizeof(type)))
char *arena_copy(struct arena *arena, const char *text);
char *arena_slice(struct arena *arena, const char *text, size_t length);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF(2);
