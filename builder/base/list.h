/* A list and a string-keyed map. Both start zeroed, grow in an arena and borrow their items. */
#pragma once

#include "base/memory.h"

struct list {
    void **items; /* followed by NULL, so that a list of strings is an argv */
    size_t count, capacity;
};

void list_add(struct arena *arena, struct list *list, const void *item);
/* Adds every item up to a NULL. */
void list_add_all(struct arena *arena, struct list *list, ...) __attribute__((sentinel));
void list_extend(struct arena *arena, struct list *list, const struct list *more);
/* `compare` receives the items themselves. */
void list_sort(struct list *list, int (*compare)(const void *, const void *));
void list_sort_largest_first(struct list *list, uint64_t (*size_of)(const void *item));

/* For lists of strings. */
bool list_has(const struct list *list, const char *text);
void list_sort_text(struct list *list);
char *list_join(struct arena *arena, const struct list *list, const char *separator);
/* The non-empty pieces of `text` between any of the `separators`. */
struct list list_split(struct arena *arena, const char *text, const char *separators);

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

void *map_get(const struct map *map, const char *key);
/* Borrows `key`. A NULL value makes the key absent again. */
void map_put(struct arena *arena, struct map *map, const char *key, const void *value);
