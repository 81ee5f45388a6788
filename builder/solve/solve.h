/* Makes a lock by calling micromamba, uv and pip for the recipe's target, never for this machine.
 */
#pragma once

#include "base/process.h"
#include "fetch/sources.h"
#include "recipe/lock.h"

struct solve {
    struct arena *arena;
    const struct recipe *recipe;
    struct sources sources;
    const char *store;
    const char *scratch;  /* an empty folder on the store's file system */
    struct list earlier;  /* of struct lock: their wheels need not be downloaded again */
    struct lock *lock;    /* the result */
    struct list supplied; /* of struct lock_file: the Python projects that conda supplies */
};

int solve_recipe(struct solve *solve, struct error *err);

/* The steps, for solve/ alone. */
int solve_conda(struct solve *solve, struct error *err);
/* Fills `pins` with a struct lock_file for each project; only kind, name and version are set. */
int solve_pypi(struct solve *solve, struct list *pins, struct error *err);
/* Chooses each pin's file, and adds it to the lock with its hash, size and licence. */
int solve_pin_files(struct solve *solve, const struct list *pins, struct error *err);
bool solve_omits(const struct solve *solve, const char *name);
