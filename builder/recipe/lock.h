/* Locks: every file of a recipe, by identity and hash. docs/recipes.md describes the format. */
#pragma once

#include "recipe/package_kind.h"
#include "recipe/recipe.h"
#include "tables/framework.h"
#include "tables/nvidia.h"

enum {
    LOCK_FORMAT = 1
};

struct locked_package {
    const struct package_kind *kind;
    const char *name, *version, *file, *sha256, *license;
    const char *subdir;   /* LOCK_CONDA only */
    const char *url;      /* LOCK_URL only */
    const char *location; /* LOCK_LOCAL only: where the recipe says it is; not stored */
    int64_t size_bytes;   /* -1 if unknown */
};
DEFINE_LIST(locked_packages, struct locked_package *);

struct lock {
    const char *recipe_sha256, *glibc;
    struct locked_packages packages;
};
DEFINE_LIST(locks, struct lock *);

/* NAME.lock.json beside the recipe; in the working directory for a built-in one. */
const char *lock_path(struct arena *arena, const struct recipe *recipe);
/* Takes `recipe` back to the revision that has this digest. False if none has. */
bool lock_find_revision(struct arena *arena, struct recipe *recipe, const char *recipe_sha256);
/* Refuses a missing or stale lock, and names the command that mends it. `recipe` goes back to the
 * revision that the lock was made for. */
int lock_load(struct arena *arena, struct recipe *recipe, struct lock **out, struct error *err);
/* Likewise, but lets the lock lack files that the recipe leaves unpinned. */
int lock_load_partial(struct arena *arena, struct recipe *recipe, struct lock **out,
                      struct error *err);
/* The first of the recipe's "files" that the lock lacks, or NULL. */
const struct recipe_file *lock_unpinned(const struct lock *lock, const struct recipe *recipe);
/* Takes the lock as it is. `*out` is NULL if there is none. */
int lock_load_any(struct arena *arena, const struct recipe *recipe, struct lock **out,
                  struct error *err);
int lock_parse(struct arena *arena, const char *label, const struct json *document,
               struct lock **out, struct error *err);

struct json *lock_to_json(struct arena *arena, const struct lock *lock);
struct json *lock_add_package_json(struct json *array, const struct locked_package *package);

/* The file whose normalised name matches `pattern`, or NULL. */
const struct locked_package *lock_find(const struct lock *lock, const char *pattern);
/* conda's Python, or NULL; and its release, such as "3.6". */
const struct locked_package *lock_python(const struct lock *lock);
const char *lock_python_release(struct arena *arena, const struct lock *lock);
/* Both members are NULL if the lock holds no framework. */
struct locked_framework {
    const struct framework *framework;
    const struct locked_package *package;
};
struct locked_framework lock_framework(const struct lock *lock);
/* From the recipe's "files", and not from a registry. */
bool locked_package_is_direct(const struct locked_package *package);
/* Part of CUDA or cuDNN, under NVIDIA's licence. */
bool locked_package_is_nvidia(const struct locked_package *package);
enum package_content locked_package_content(const struct locked_package *package,
                                            const struct recipe *recipe);
enum nvidia_role locked_package_role(const struct locked_package *package);
/* The sum of the known sizes. */
uint64_t lock_size_bytes(const struct lock *lock);
/* That sum for people, with a "+" if some size is unknown. */
const char *lock_size_text(struct arena *arena, const struct lock *lock);
