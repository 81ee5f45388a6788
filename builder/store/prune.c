#include "store/prune.h"

#include <time.h>

#include "base/hash.h"
#include "base/temporary.h"
#include "store/lease.h"

const char *const store_part_names[PART_COUNT] = { "downloads", "partial", "bytecode", "trees",
                                                   "solver" };

struct item {
    enum store_part part;
    const char *path, *lease_name;
};
DEFINE_LIST(items, struct item *);

static struct items list_items(struct arena *arena, const char *store)
{
    static const enum store_part by_hash[] = { PART_DOWNLOADS, PART_BYTECODE, PART_UNPACKED };
    struct items items = { 0 };
    for (size_t i = 0; i < COUNT_OF(by_hash); i++) {
        const char *folder = arena_format(arena, "%s/%s", store, store_part_names[by_hash[i]]);
        struct texts names = folder_list_or_empty(arena, folder);
        LIST_EACH (name, &names) {
            const char *sha256 = arena_slice(arena, name, 64);
            bool is_partial = strstr(name, ".part");
            if (hash_is_hex(sha256) && (is_partial || !name[64] || by_hash[i] == PART_UNPACKED))
                LIST_ADD(arena, &items,
                         ARENA_NEW(arena, struct item, is_partial ? PART_PARTIAL : by_hash[i],
                                   arena_format(arena, "%s/%s", folder, name), sha256));
        }
    }
    const char *solver = arena_format(arena, "%s/solver", store);
    if (file_is_folder(solver))
        LIST_ADD(arena, &items, ARENA_NEW(arena, struct item, PART_SOLVER, solver, "solver"));
    return items;
}

static uint64_t size_below(const char *path)
{
    auto_arena struct arena *arena = arena_new();
    struct stat status;
    if (lstat(path, &status) < 0)
        return 0;
    if (!S_ISDIR(status.st_mode))
        return (uint64_t)status.st_size;
    uint64_t size = 0;
    struct texts names = folder_list_or_empty(arena, path);
    LIST_EACH (name, &names)
        size += size_below(arena_format(arena, "%s/%s", path, name));
    return size;
}

static void count(struct store_usage *usage, const struct items *items)
{
    LIST_EACH (item, items) {
        usage->parts[item->part].count++;
        usage->parts[item->part].size_bytes += size_below(item->path);
    }
}

void store_measure(struct arena *arena, const char *store, struct store_usage *found)
{
    struct items items = list_items(arena, store);
    found->running = lease_read(arena, store, &(struct map){ 0 });
    count(found, &items);
}

/* store_note_use() sets the modification time at every use. */
static bool is_older(const char *path, long age_days)
{
    struct stat status;
    return age_days == 0 ||
           (lstat(path, &status) == 0 && time(NULL) - status.st_mtime >= age_days * 24 * 3600);
}

int store_prune(struct arena *arena, const char *store, long age_days, struct store_usage *removed,
                struct error *err)
{
    const char *announcement = NULL;
    struct map used = { 0 };
    if (!file_is_folder(store))
        return 0;
    temporary_sweep(store, NULL);
    for (size_t part = 0; part < PART_COUNT; part++)
        temporary_sweep(arena_format(arena, "%s/%s", store, store_part_names[part]), NULL);
    if (lease_begin_prune(arena, store, &announcement, err) < 0)
        return -1;
    removed->running = lease_read(arena, store, &used);

    /* Builds wait while this runs, so it only renames, and deletes afterwards. */
    struct items items = list_items(arena, store), removing = { 0 };
    int result = 0;
    for (size_t i = 0; result == 0 && i < items.count; i++) {
        struct item *item = items.items[i];
        const char *aside = temporary_path(arena, item->path);
        /* `lock` cannot say beforehand which downloads it will use. */
        if (map_get(&used, item->lease_name) ||
            (item->part == PART_DOWNLOADS && map_get(&used, "solver"))) {
            removed->spared++;
        } else if (!is_older(item->path, age_days)) {
            continue;
        } else if (rename(item->path, aside) == 0) {
            item->path = aside;
            LIST_ADD(arena, &removing, item);
        } else if (errno != ENOENT) {
            result = error_errno(err, "cannot remove '%s'", item->path);
        }
    }
    result |= folder_remove(announcement, err);
    count(removed, &removing);
    LIST_EACH (item, &removing)
        result |= folder_remove(item->path, err);
    return result;
}
