/* This lists what tfbundle has put in a store. --cache may name a directory that holds other
 * things.
 */
#pragma once

#include "base/base.h"

enum store_part {
    PART_DOWNLOADS,
    PART_PARTIAL,
    PART_BYTECODE,
    PART_UNPACKED,
    PART_SOLVER,
    PART_WHEELS,
    PART_COUNT
};

extern const char *const store_part_names[PART_COUNT];

struct store_entry {
    enum store_part part;
    const char *path, *lease_name;
};
DEFINE_LIST(store_entries, struct store_entry *);

/* This goes by names and layout, and reads no file. */
struct store_entries store_list_entries(struct arena *arena, const char *store);
/* Other programs name files by hashes too. So in a directory that held something before it became a
 * store, only a file's content proves that it is ours. */
bool store_entry_is_ours(const char *store, const struct store_entry *entry);
