/* What `lock` and `build --with` share: bringing a recipe's lock up to date. */
#pragma once

#include "cli/command.h"
#include "recipe/lock_changes.h"

struct locking {
    struct lock *lock;
    const char *basis;           /* the recipe whose lock gave the pins, or NULL */
    struct lock_changes changes; /* of struct lock_change, from that lock */
    bool unchanged;              /* the recipe's own lock held all this already */
};

/* Writes nothing but the store. Runs no solver if the lock is still right. */
int locking_solve(const struct args *args, const struct recipe *recipe, struct locking *out,
                  struct error *err);
int locking_write(struct arena *arena, const struct recipe *recipe, const struct lock *lock,
                  struct error *err);
/* The changes under a heading, or "". */
const char *locking_describe(struct arena *arena, const struct recipe *recipe,
                             const struct locking *locking);
