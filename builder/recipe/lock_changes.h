#pragma once

#include "recipe/lock.h"

struct lock_change {
    const struct locked_package *old, *new; /* Either may be NULL. */
    const struct locked_package *locked; /* This is `new` if there is one, and otherwise `old`. */
};
DEFINE_LIST(lock_changes, struct lock_change *);

/* Lists what differs between two locks, sorted by name. */
struct lock_changes lock_changes(struct arena *arena, const struct lock *old,
                                 const struct lock *new);
const char *lock_changes_text(struct arena *arena, const struct lock_changes *changes);
void lock_changes_add_json(struct json *object, const struct lock_changes *changes);
