/* Lists of pointers, and a map whose keys are strings. Both start zeroed, grow in an arena, and do
 * not own their items. */
#pragma once

#include "base/memory.h"

/* Code that works on any list takes this, as `&list.untyped`. */
struct list {
    void **items;
    size_t count, capacity;
};

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are names and types
/* Declares `struct name`, a list of pointers of that type. A NULL follows the last item. */
#define DEFINE_LIST(name, type)                                                                    \
    struct name {                                                                                  \
        union {                                                                                    \
            struct {                                                                               \
                type *items;                                                                       \
                size_t count;                                                                      \
            };                                                                                     \
            struct list untyped;                                                                   \
        };                                                                                         \
    }

/* Visits the items that the list has when the loop starts. */
#define LIST_EACH(item, list)                                                                      \
    for (__typeof__(*(list)->items) item,                                                          \
         *item##_at = (list)->items, *item##_end = item##_at ? item##_at + (list)->count : NULL;   \
         item##_at != item##_end && (item = *item##_at, true); item##_at++)

/* Adding NULL does nothing. The compound literals make the compiler check the types. */
#define LIST_ADD(arena, list, item)                                                                \
    list_add(arena, &(list)->untyped, (__typeof__(*(list)->items)){ item })
#define LIST_EXTEND(arena, list, more)                                                             \
    list_extend(                                                                                   \
        arena, &(list)->untyped, &(const __typeof__(*(list)) *) { more } -> untyped)
// NOLINTEND(bugprone-macro-parentheses)

void list_add(struct arena *arena, struct list *list, const void *item);
void list_extend(struct arena *arena, struct list *list, const struct list *more);
/* `compare` and `size_of` receive the items themselves. */
void list_sort(struct list *list, int (*compare)(const void *, const void *));
void list_sort_largest_first(struct list *list, uint64_t (*size_of)(const void *item));

DEFINE_LIST(texts, const char *);
void texts_add_all(struct arena *arena, struct texts *list, ...) __attribute__((sentinel));
bool texts_have(const struct texts *list, const char *text);
/* Keeps the first of equal texts. */
struct texts texts_distinct(struct arena *arena, const struct texts *list);
void texts_sort(struct texts *list);
char *texts_join(struct arena *arena, const struct texts *list, const char *separator);
/* Returns "a, b or c". */
char *texts_join_choices(struct arena *arena, const struct texts *list);
/* Returns the non-empty pieces of `text` between any of the `separators`. */
struct texts texts_split(struct arena *arena, const char *text, const char *separators);

struct pair {
    const char *key, *value;
};
DEFINE_LIST(pairs, struct pair *);

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

void *map_get(const struct map *map, const char *key);
/* The map does not copy `key`. Putting NULL removes the key. */
void map_put(struct arena *arena, struct map *map, const char *key, const void *value);
