/* This compares two locks, or two recipes. */
#pragma once

#include "recipe/lock.h"

struct lock_change {
    const struct locked_package *old, *new; /* Either may be NULL. */
    const struct locked_package *locked; /* This is `new` if there is one, and otherwise `old`. */
    const char
        *role; /* It is "compiler", "build requirement", or NULL for the bundle's packages. */
};
DEFINE_LIST(lock_changes, struct lock_change *);

/* Lists the files that differ between two locks, sorted by name. */
struct lock_changes lock_changes(struct arena *arena, const struct lock *old,
                                 const struct lock *new);
const char *lock_changes_text(struct arena *arena, const struct lock_changes *changes);
void lock_changes_add_json(struct json *object, const struct lock_changes *changes);

/* Each line has one value of a document, such as "pip: numpy<2". */
struct line_changes {
    struct texts removed, added;
};

struct line_changes recipe_changes(struct arena *arena, const struct recipe *old,
                                   const struct recipe *new);
/* Lists whatever else differs between two locks: neither their files nor their recipes. */
struct line_changes lock_other_changes(struct arena *arena, const struct lock *old,
                                       const struct lock *new);
const char *line_changes_text(struct arena *arena, const struct line_changes *changes);
