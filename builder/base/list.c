#include "base/base.h"

void list_add(struct arena *arena, struct list *list, const void *item)
{
    if (!item)
        return;
    if (list->count + 1 >= list->capacity) {
        list->capacity = list->capacity ? list->capacity * 2 : 8;
        void **items = arena_alloc(arena, list->capacity * sizeof(void *));
        if (list->count)
            memcpy(items, list->items, list->count * sizeof(void *));
        list->items = items;
    }
    list->items[list->count++] = (void *)item;
    list->items[list->count] = NULL;
}

void texts_add_all(struct arena *arena, struct texts *list, ...)
{
    va_list items;
    va_start(items, list);
    for (const char *item; (item = va_arg(items, const char *));)
        LIST_ADD(arena, list, item);
    va_end(items);
}

void list_extend(struct arena *arena, struct list *list, const struct list *more)
{
    for (size_t i = 0; i < more->count; i++)
        list_add(arena, list, more->items[i]);
}

static int compare_slots(const void *left, const void *right, void *context)
{
    int (**compare)(const void *, const void *) = context;
    return (*compare)(*(void *const *)left, *(void *const *)right);
}

void list_sort(struct list *list, int (*compare)(const void *, const void *))
{
    if (list->count > 1)
        qsort_r(list->items, list->count, sizeof(void *), compare_slots, &compare);
}

static int compare_sizes(const void *left, const void *right, void *context)
{
    uint64_t (**size_of)(const void *item) = context;
    uint64_t a = (*size_of)(*(void *const *)left), b = (*size_of)(*(void *const *)right);
    return (a < b) - (a > b);
}

void list_sort_largest_first(struct list *list, uint64_t (*size_of)(const void *item))
{
    if (list->count > 1)
        qsort_r(list->items, list->count, sizeof(void *), compare_sizes, &size_of);
}

bool texts_have(const struct texts *list, const char *text)
{
    LIST_EACH (item, list) {
        if (text_equal(item, text))
            return true;
    }
    return false;
}

static int compare_text(const void *left, const void *right)
{
    return strcmp(left, right);
}

struct texts texts_distinct(struct arena *arena, const struct texts *list)
{
    struct map seen = { 0 };
    struct texts distinct = { 0 };
    LIST_EACH (text, list) {
        if (!map_get(&seen, text))
            LIST_ADD(arena, &distinct, text);
        map_put(arena, &seen, text, text);
    }
    return distinct;
}

void texts_sort(struct texts *list)
{
    list_sort(&list->untyped, compare_text);
}

char *texts_join(struct arena *arena, const struct texts *list, const char *separator)
{
    auto_buffer struct buffer joined = { 0 };
    for (size_t i = 0; i < list->count; i++)
        buffer_format(&joined, "%s%s", i ? separator : "", list->items[i]);
    return arena_copy(arena, buffer_text(&joined));
}

char *texts_join_choices(struct arena *arena, const struct texts *list)
{
    if (list->count < 2)
        return texts_join(arena, list, "");
    struct texts others = { .items = list->items, .count = list->count - 1 };
    return arena_format(arena, "%s or %s", texts_join(arena, &others, ", "),
                        list->items[others.count]);
}

struct texts texts_split(struct arena *arena, const char *text, const char *separators)
{
    struct texts pieces = { 0 };
    char *rest = arena_copy(arena, text);
    for (char *piece; (piece = strsep(&rest, separators));) {
        if (*piece)
            LIST_ADD(arena, &pieces, piece);
    }
    return pieces;
}

struct map_slot {
    const char *key;
    void *value;
};

static struct map_slot *find_slot(const struct map *map, const char *key)
{
    size_t index = text_hash(key, 0) & (map->capacity - 1);
    while (map->slots[index].key && !text_equal(map->slots[index].key, key))
        index = (index + 1) & (map->capacity - 1);
    return &map->slots[index];
}

void *map_get(const struct map *map, const char *key)
{
    return map->capacity ? find_slot(map, key)->value : NULL;
}

void map_put(struct arena *arena, struct map *map, const char *key, const void *value)
{
    if (map->count * 2 >= map->capacity) {
        struct map old = *map;
        map->capacity = old.capacity ? old.capacity * 2 : 16;
        map->slots = arena_alloc(arena, map->capacity * sizeof(struct map_slot));
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.slots[i].key)
                *find_slot(map, old.slots[i].key) = old.slots[i];
        }
    }
    struct map_slot *slot = find_slot(map, key);
    map->count += !slot->key;
    *slot = (struct map_slot){ key, (void *)value };
}
