/* Recipes: what a person writes. docs/recipes.md describes the format. */
#pragma once

#include "formats/json.h"

enum {
    RECIPE_FORMAT = 1
};

struct pair {
    const char *key, *value;
};

struct recipe_file {
    const char *name, *version, *url, *sha256, *license;
    int64_t size_bytes; /* -1 if unknown */
    struct list take;   /* of struct pair: pattern and destination */
};

/* Already merged with whatever it extends. */
struct recipe {
    const char *name;
    const char *argument;               /* as the user would type it */
    const char *path;                   /* NULL for a built-in recipe */
    const char *summary, *cuda, *smoke; /* each may be NULL */
    const char *glibc;
    struct list conda, pip, sdists, opens, exclude, expose; /* of strings */
    struct list omit, optional;                             /* of struct pair: name and reason */
    struct list files;                                      /* of struct recipe_file */
};

/* `argument` is a built-in name or a path. */
int recipe_load(struct arena *arena, const char *argument, struct recipe **out, struct error *err);
struct list recipe_builtin_names(struct arena *arena);

/* The merged recipe. Empty keys are left out, so a new key changes no existing digest. */
struct json *recipe_to_json(struct arena *arena, const struct recipe *recipe);
const char *recipe_digest(struct arena *arena, const struct recipe *recipe);
/* The recipe's reason for letting `path` have gaps, or NULL. */
const char *recipe_optional_reason(const struct recipe *recipe, const char *path);
