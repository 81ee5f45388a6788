#include "parallel/hash_batch.h"
#include "stage/stage_private.h"

bool stage_lacks_hash(const struct stage_entry *entry)
{
    return !entry->link && !*entry->digest.hex;
}

static uint64_t size_of_entry(const void *entry)
{
    return ((const struct stage_entry *)entry)->size_bytes;
}

static int open_entry(void *stage, void *entry, struct error *err)
{
    return stage_open(stage, entry, err);
}

static int note_digest(void *stage, void *item, const struct digest *digest, uint64_t size_bytes,
                       struct error *err)
{
    (void)stage;
    struct stage_entry *entry = item;
    if (!digest)
        return error_wrap(err, "hashing '%s'", entry->path);
    entry->size_bytes = size_bytes;
    entry->digest = *digest;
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
    return hash_batch_run(spare, &lacking.untyped,
                          (struct hash_batch){ size_of_entry, open_entry, note_digest, stage },
                          err);
}

int stage_hash(struct stage *stage, struct stage_entry *entry, struct error *err)
{
    struct stage_entries one = { .items = (struct stage_entry *[]){ entry, NULL }, .count = 1 };
    return stage_lacks_hash(entry) ? stage_hash_all(stage, &(struct spare_threads){ 0 }, &one, err)
                                   : 0;
}

int stage_seal(struct stage *stage, size_t jobs, struct error *err)
{
    if (stage_settle(stage, err) < 0)
        return -1;
    auto_arena struct arena *arena = arena_new();
    struct stage_entries entries = stage_entries(stage, arena);
    return stage_hash_all(stage, &(struct spare_threads){ (int)jobs - 1 }, &entries, err);
}
