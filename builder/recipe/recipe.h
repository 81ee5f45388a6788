/* Recipes: what a person writes. docs/recipes.md describes the format. */
#pragma once

#include "formats/json.h"
#include "tables/platform.h"

enum {
    RECIPE_FORMAT = 1
};

struct recipe_file {
    const char *name, *version, *license;
    const char *url, *path; /* one of the two; the path is as it was typed */
    const char *location;   /* the path as seen from the working directory, or NULL */
    const char *sha256;     /* NULL leaves the pinning to `lock` */
    const char *as;         /* "sdist" or NULL */
    int64_t size_bytes;     /* -1 if unknown */
    struct pairs take;      /* of struct pair: pattern and destination */
};
DEFINE_LIST(recipe_files, struct recipe_file *);

DEFINE_LIST(recipes, struct recipe *);

/* Already merged with whatever it extends. */
struct recipe {
    const char *name;
    const char *argument;               /* as the user would type it */
    const char *path;                   /* NULL for a built-in recipe */
    const char *summary, *cuda, *smoke; /* each may be NULL */
    const char *glibc;
    const struct platform *platform;
    struct texts conda, pip, sdists, opens, exclude, expose;
    struct texts constraints, global, headers;
    struct pairs omit, optional; /* of struct pair: name and reason */
    struct recipe_files files;
    struct recipes ancestors; /* of struct recipe, nearest first; only name and path are set */
    int revision;             /* of the built-in recipes that went into it; see revisions.h */
};

/* `argument` is a built-in name or a path. */
int recipe_load(struct arena *arena, const char *argument, struct recipe **out, struct error *err);
/* A recipe that was loaded, read again with the built-in recipes of an earlier revision. */
int recipe_load_revision(struct arena *arena, const struct recipe *recipe, int revision,
                         struct recipe **out, struct error *err);
/* A recipe that is not on disk yet, or never will be. `path` is where it would lie. */
int recipe_from_json(struct arena *arena, const char *path, const struct json *document,
                     struct recipe **out, struct error *err);
/* Which built-in recipe has been corrected since the recipe's revision, and how; or NULL. */
const char *recipe_correction(struct arena *arena, const struct recipe *recipe);
struct texts recipe_builtin_names(struct arena *arena);

/* What a lock is made for. Empty keys are left out, so a new key changes no existing digest. */
struct json *recipe_to_json(struct arena *arena, const struct recipe *recipe);
/* That and "headers", which like --dev is a choice of the build and makes no lock stale. */
struct json *recipe_to_whole_json(struct arena *arena, const struct recipe *recipe);
const char *recipe_digest(struct arena *arena, const struct recipe *recipe);
/* The entry of "files" with this name, or NULL. */
struct recipe_file *recipe_find_file(const struct recipe *recipe, const char *name);
/* The oldest driver that was released for the recipe's CUDA, or NULL. */
const char *recipe_driver(const struct recipe *recipe);
/* Adds the fields "cuda" and "driver". */
void recipe_add_gpu_needs(struct json *object, const struct recipe *recipe);
/* The name that it has in a flat folder. */
const char *recipe_file_name(struct arena *arena, const struct recipe_file *file);
/* The recipe's reason for letting `path` have gaps, or NULL. */
const char *recipe_optional_reason(const struct recipe *recipe, const char *path);
