/* A lock names every file of a recipe and its hash. docs/recipes.md describes the format. */
#pragma once

#include "recipe/package_kind.h"
#include "recipe/recipe.h"
#include "tables/framework.h"
#include "tables/nvidia.h"

enum {
    LOCK_NEWEST_FORMAT = 3,
    LOCK_LIMIT_BYTES = 16 << 20
};

struct locked_package {
    const struct package_kind *kind;
    const char *name, *version, *file, *sha256, *license;
    const char *subdir;                           /* Only conda packages have one. */
    const char *url;                              /* Only the kinds "url" and "git" have one. */
    const char *commit, *revision, *subdirectory; /* Only the kind "git" has these. */
    const char *index,
        *links;           /* One is set if it comes from the recipe's "indexes" or "find_links". */
    const char *location; /* A local file's place comes from the recipe, and is not stored. */
    struct texts builds;  /* A build requirement names the sources that it is for. */
    struct texts depends; /* These packages of the lock are the ones that it requires. */
    bool has_depends;     /* Locks of format 1 and 2 do not tell. */
    int64_t size_bytes;   /* It is -1 if unknown. */
    /* A project's directory has these in place of a hash. `built_with` is a digest of what its
     * build needs, and may be NULL. */
    const char *folder, *built_with;
    struct texts requires;
};
DEFINE_LIST(locked_packages, struct locked_package *);

struct lock {
    const struct recipe *recipe; /* It is merged. A lock of format 1 or 2 has none. */
    const char *recipe_sha256, *glibc;
    const char *own_sha256; /* This is the recipe's own, if that extends a built-in recipe. */
    const char *platform;   /* This is a `machine` of struct platform. */
    const char *framework;  /* It may be NULL; see lock_framework(). */
    struct locked_packages packages;
    struct texts replaced; /* These projects are required, and another stands in for each. */
    struct texts compiled; /* These sources need the compilers. */
    struct texts undated;  /* The user upgraded these by name, past the recipe's date. */
    /* The compilers are conda's packages, and the requirements are wheels. */
    struct locked_packages compilers, build_requirements;
};
DEFINE_LIST(locks, struct lock *);

/* Returns NAME.lock.json beside the recipe, or in the working directory for a built-in one. */
const char *lock_path(struct arena *arena, const struct recipe *recipe);
/* Returns a lock for this recipe that has no packages yet. */
struct lock *lock_new(struct arena *arena, const struct recipe *recipe);
/* Returns a copy without what only format 3 says: the recipe, platform, framework and `depends`. */
struct lock *lock_undescribed(struct arena *arena, const struct lock *lock);

/* Refuses a missing or stale lock, and names the command that renews it. `recipe` goes back to
 * the one that the lock was made for; see revisions.h. */
int lock_load(struct arena *arena, struct recipe *recipe, struct lock **out, struct error *err);
/* Does the same, but lets the lock lack files that the recipe leaves unpinned. */
int lock_load_partial(struct arena *arena, struct recipe *recipe, struct lock **out,
                      struct error *err);
/* Returns the first of the recipe's "files" that the lock lacks, or NULL. */
const struct recipe_file *lock_unpinned(const struct lock *lock, const struct recipe *recipe);
/* Loads the lock even if it is stale. `*out` is NULL if there is none. */
int lock_load_any(struct arena *arena, const struct recipe *recipe, struct lock **out,
                  struct error *err);
int lock_parse(struct arena *arena, const char *label, const struct json *document,
               struct lock **out, struct error *err);

struct json *lock_to_json(struct arena *arena, const struct lock *lock);
struct json *lock_add_package_json(struct json *array, const struct locked_package *package);

/* Returns the packages, and then the tools that are other files. */
struct locked_packages lock_all_files(struct arena *arena, const struct lock *lock);
/* Returns the package whose normalised name matches `pattern`, or NULL. That is never the engine.
 */
const struct locked_package *lock_find(const struct lock *lock, const char *pattern);
/* Returns the TensorFlow 2 whose library runs the graphs of the lock's TensorFlow 1, or NULL. */
const struct locked_package *lock_engine(const struct lock *lock);
/* Returns the package that the recipe's "files" call by this name, or NULL. */
struct locked_package *lock_find_direct(const struct lock *lock, const char *name);
/* These return conda's Python and its release, such as "3.6", or NULL. */
const struct locked_package *lock_python(const struct lock *lock);
const char *lock_python_release(struct arena *arena, const struct lock *lock);
/* This is the framework that gets the GPU. Both members are NULL if the lock holds none. */
struct locked_framework {
    const struct framework *framework;
    const struct locked_package *package;
};
struct locked_framework lock_framework(const struct lock *lock);
/* A direct package comes from the recipe's "files", and not from a registry. */
bool locked_package_is_direct(const struct locked_package *package);
/* Returns true for a directory or a git commit, which tfbundle reads by itself. */
bool locked_package_is_made(const struct locked_package *package);
/* Returns true for a directory that is built as it is now, or the wheel that stands in for it. A
 * lock of format 2 pins an archive instead, which is used where neither is there. */
bool locked_package_is_project(const struct locked_package *package);
/* Returns true if both pin the same content, or for projects the same requirements. */
bool locked_package_is_same(const struct locked_package *left, const struct locked_package *right);
/* Messages call it this: its file's name, or a project's own. */
const char *locked_package_label(const struct locked_package *package);
/* Returns true for a part of CUDA or cuDNN, which NVIDIA's licence covers. */
bool locked_package_is_nvidia(const struct locked_package *package);
enum package_content locked_package_content(const struct locked_package *package,
                                            const struct recipe *recipe);
enum nvidia_role locked_package_role(const struct locked_package *package);
/* Adds up the sizes that are known. */
uint64_t lock_size_bytes(const struct lock *lock);
/* Returns that sum for people, with a "+" if some size is unknown. */
const char *lock_size_text(struct arena *arena, const struct lock *lock);
/* Returns the platform of a recipe file's lock, or NULL if there is none that can be read. */
const struct platform *lock_platform_beside(const char *recipe_path);
