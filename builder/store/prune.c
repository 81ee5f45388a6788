#include "store/prune.h"

#include <time.h>

#include "base/temporary.h"
#include "store/lease.h"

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

static void count(struct store_usage *usage, const struct store_entries *items)
{
    LIST_EACH (item, items) {
        usage->parts[item->part].count++;
        usage->parts[item->part].size_bytes += size_below(item->path);
    }
}

void store_measure(struct arena *arena, const char *store, struct store_usage *found)
{
    struct store_entries items = store_list_entries(arena, store);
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

static bool may_remove(struct arena *arena, const char *path)
{
    const char *parent = path_parent(arena, path);
    struct stat entry, folder;
    if (geteuid() == 0 || lstat(path, &entry) < 0 || entry.st_uid == geteuid() ||
        stat(parent, &folder) < 0)
        return true;
    return !S_ISDIR(entry.st_mode) && access(parent, W_OK) == 0 && !(folder.st_mode & S_ISVTX);
}

/* This comes before the announcement, because a proof may take long. */
static struct store_entries choose(struct arena *arena, const char *store, long age_days)
{
    struct store_entries all = store_list_entries(arena, store), chosen = { 0 };
    size_t others = 0;
    LIST_EACH (item, &all) {
        if (!is_older(item->path, age_days))
            continue;
        if (!may_remove(arena, item->path))
            others++;
        else if (store_entry_is_ours(store, item))
            LIST_ADD(arena, &chosen, item);
        else if (file_exists(item->path))
            log_line("Leaving '%s': it is damaged, or tfbundle did not write it", item->path);
    }
    if (others)
        log_line("Leaving %s of other users, who alone can prune that",
                 text_count(others, "item").text);
    return chosen;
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
    struct store_entries items = choose(arena, store, age_days), removing = { 0 };
    if (lease_begin_prune(arena, store, &announcement, err) < 0)
        return -1;
    removed->running = lease_read(arena, store, &used);

    /* Builds wait while this runs, so it only renames, and deletes afterwards. */
    int result = 0;
    for (size_t i = 0; result == 0 && i < items.count; i++) {
        struct store_entry *item = items.items[i];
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
    if (removed->parts[PART_SOLVER].count)
        rmdir(arena_format(arena, "%s/solver", store));
    return result;
}
