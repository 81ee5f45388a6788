/* What differs between two locks. */
#pragma once

#include "recipe/lock.h"

struct lock_change {
    const struct locked_package *old, *new; /* either may be NULL */
    const struct locked_package *locked;    /* the later of them */
};
DEFINE_LIST(lock_changes, struct lock_change *);

/* Of struct lock_change, by name. */
struct lock_changes lock_changes(struct arena *arena, const struct lock *old,
                                 const struct lock *new);
/* One line for each. */
const char *lock_changes_text(struct arena *arena, const struct lock_changes *changes);
void lock_changes_add_json(struct json *object, const struct lock_changes *changes);
