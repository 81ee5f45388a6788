/* A recipe is what a person writes. docs/recipes.md describes the format. */
#pragma once

#include "formats/json.h"
#include "tables/platform.h"

enum {
    RECIPE_LIMIT_BYTES = 1 << 20
};

enum {
    RECIPE_FORMAT = 1,
    RECIPE_NEWEST_FORMAT = 3 /* tfbundle writes the oldest format that has a recipe's keys. */
};

struct recipe_file {
    const char *name, *version, *license;
    const char *url, *path, *folder, *git; /* Exactly one is set. Paths are as they were typed. */
    const char *location; /* This is `path` or `folder` as seen from the working directory, or a
                             bundle's copy. */
    const char *revision, *subdirectory; /* A repository may have these. */
    struct texts extras;                 /* A directory or a repository may have these. */
    const char *sha256;                  /* With NULL, `tfbundle lock` pins the file. */
    const char *as;                      /* It is "sdist" or NULL. */
    int64_t size_bytes;                  /* It is -1 if unknown. */
    struct pairs take;                   /* Each pairs a pattern with a destination. */
};
DEFINE_LIST(recipe_files, struct recipe_file *);

DEFINE_LIST(recipes, struct recipe *);

/* A loaded recipe is already merged with whatever it extends. */
struct recipe {
    const char *name;
    const char *argument;                       /* Messages name it like this, ready for a shell. */
    const char *path;                           /* It is NULL for a built-in recipe. */
    const char *summary, *cuda, *smoke, *as_of; /* Each may be NULL. */
    const char *framework;                      /* Unless NULL, this one gets the GPU. */
    const char *asked; /* Unless NULL, the stack takes the place of this one. */
    const char *glibc;
    /* Where no key names a platform, this is the nearest lock's, or else the wanted one. */
    const struct platform *platform;
    bool names_platform;
    struct texts conda, pip, sdists, opens, exclude, expose;
    struct texts constraints, global, headers;
    struct texts overrides, indexes, find_links;
    struct pairs sources; /* Each project comes only from that index, or "pypi", or "none". */
    const char *index_strategy, *pypi; /* Either may be NULL. */
    struct texts gpus; /* The user's GPUs have these compute capabilities, such as "8.0". */
    struct pairs omit, optional; /* Each pairs a name with a reason. */
    struct pairs variables;
    struct texts imports; /* The build tries each of these statements. */
    struct texts engine;  /* These requirements give a TensorFlow 2 and its NVIDIA libraries. */
    bool compilers;
    struct recipe_files files;
    struct recipes ancestors; /* The nearest comes first. Only name and path are set. */
    /* This digest covers the user's own files, and no built-in recipe. It is NULL if there are
     * none. */
    const char *own_sha256;
    int revision; /* Unless 0, it has the built-in recipes that locks of this format were made for.
                   */
    const char *digest_as_typed; /* Unless NULL, tokens were taken out; see secrets.h. */
};

/* `argument` is a built-in name, or the path of a recipe or a bundle. */
int recipe_load(struct arena *arena, const char *argument, struct recipe **out, struct error *err);
/* recipe_load() wants the host's platform. A built-in recipe without a lock for the wanted one is
 * x86-64's, and so is whatever extends it. */
int recipe_load_for(struct arena *arena, const char *argument, const struct platform *wanted,
                    struct recipe **out, struct error *err);
/* Reads a recipe again, with the built-in recipes as they were in format 1 or 2. */
int recipe_load_revision(struct arena *arena, const struct recipe *recipe, int revision,
                         struct recipe **out, struct error *err);
/* Loads a recipe that is not on disk. `path` is where it would lie. */
int recipe_from_json(struct arena *arena, const char *path, const struct json *document,
                     struct recipe **out, struct error *err);
struct texts recipe_builtin_names(struct arena *arena);
/* Returns a built-in file such as "recipes/base.lock.json", as it is for that platform. */
struct bytes recipe_builtin_file(struct arena *arena, const char *name,
                                 const struct platform *platform);

/* A lock holds this document's digest. Empty keys are left out, so a new key changes no digest. */
struct json *recipe_to_json(struct arena *arena, const struct recipe *recipe);
/* Adds "headers", "gpus" and "imports", which are choices of the build and make no lock stale. */
struct json *recipe_to_whole_json(struct arena *arena, const struct recipe *recipe);
const char *recipe_digest(struct arena *arena, const struct recipe *recipe);
/* Returns the entry of "files" with this name, or NULL. */
struct recipe_file *recipe_find_file(const struct recipe *recipe, const char *name);
/* Returns the oldest driver that was released for the recipe's CUDA, or NULL. */
const char *recipe_driver(const struct recipe *recipe);
void recipe_add_gpu_needs(struct json *object, const struct recipe *recipe);
/* Returns the name that the file has in a --from directory. */
const char *recipe_file_name(struct arena *arena, const struct recipe_file *file);
/* Returns the recipe's reason for letting `path` have gaps, or NULL. */
const char *recipe_optional_reason(const struct recipe *recipe, const char *path);
/* Returns true for the recipe inside a bundle, which is never edited. */
bool recipe_is_inside_bundle(const struct recipe *recipe);
/* Returns that bundle's directory, or NULL for any other recipe. */
const char *recipe_bundle_root(struct arena *arena, const struct recipe *recipe);
/* Returns the oldest format that has every key of this recipe's document. */
int recipe_format_of(const struct json *document);
/* Returns true if recipe_load() would find a built-in recipe, a file or a bundle. */
bool recipe_exists(struct arena *arena, const char *argument);
/* Returns a copy of `keys` that starts with that format. */
struct json *recipe_with_format(struct arena *arena, const struct json *keys);
void recipe_add_file_json(struct json *files, const struct recipe_file *file);
