#include "base/direct_io.h"
#include "parallel/pool.h"
#include "stage/stage_private.h"

bool stage_lacks_hash(const struct stage_entry *entry)
{
    return !entry->link && !*entry->digest.hex;
}

static uint64_t size_of_entry(const void *entry)
{
    return ((const struct stage_entry *)entry)->size_bytes;
}

static void add_to_hash(void *hash, const char *data, size_t size)
{
    hash_add(hash, data, size);
}

static int hash_entry(void *stage, void *item, struct error *err)
{
    struct stage_entry *entry = item;
    auto_close int fd = stage_open(stage, entry, err);
    auto_hash struct hash *hash = hash_new();
    int64_t size_bytes = fd < 0               ? -1
                         : entry->is_uncached ? direct_io_read(fd, add_to_hash, hash, err)
                                              : hash_add_fd(hash, fd, err);
    if (size_bytes < 0)
        return error_wrap(err, "hashing '%s'", entry->path);
    entry->size_bytes = (uint64_t)size_bytes;
    entry->digest = hash_finish(hash);
    return 0;
}

int stage_hash_all(struct stage *stage, struct spare_threads *spare,
                   const struct stage_entries *entries, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct stage_entries lacking = { 0 };
    LIST_EACH (entry, entries) {
        if (stage_lacks_hash(entry))
            LIST_ADD(arena, &lacking, entry);
    }
    list_sort_largest_first(&lacking.untyped, size_of_entry);
    return pool_run_with(spare, &lacking.untyped, hash_entry, stage, err);
}

int stage_hash(struct stage *stage, struct stage_entry *entry, struct error *err)
{
    return stage_lacks_hash(entry) ? hash_entry(stage, entry, err) : 0;
}

int stage_seal(struct stage *stage, size_t jobs, struct error *err)
{
    if (stage_settle(stage, err) < 0)
        return -1;
    auto_arena struct arena *arena = arena_new();
    struct stage_entries entries = stage_entries(stage, arena);
    return stage_hash_all(stage, &(struct spare_threads){ (int)jobs - 1 }, &entries, err);
}
