/* What a user asks for, from requirements.txt, environment.yml or the command line. */
#pragma once

#include "packaging/requirement.h"
#include "recipe/recipe.h"

enum wish_kind {
    WISH_PIP,
    WISH_CONDA,
    WISH_CONSTRAINT,
    WISH_FILE,
    WISH_FROM_SOURCE, /* --no-binary */
};

struct wish {
    enum wish_kind kind;
    const char *place; /* for messages: "requirements.txt:3" */
    /* conda's are in pip's syntax too, but keep their own name. */
    struct requirement requirement;
    const char *conda_spec;  /* WISH_CONDA: the same in conda's syntax */
    struct recipe_file file; /* WISH_FILE: its path is absolute */
};

struct wishes {
    struct arena *arena;
    struct list items;    /* of struct wish */
    struct list left_out; /* of strings: what will not be in the recipe, where, and why */
    struct list changed;  /* of strings: what will, in another form */
};

struct wish *wishes_add(struct wishes *wishes, enum wish_kind kind, const char *place,
                        struct requirement requirement);
/* Adds "PLACE: TEXT" to `left_out` or `changed`, without any password. */
void wishes_note(struct wishes *wishes, struct list *notes, const char *place, const char *format,
                 ...) PRINTF(4);
/* A typed file's text in UTF-8, whatever byte order mark it had. */
int wishes_read_text(struct arena *arena, const char *path, char **text, struct error *err);

/* requirements.c. Relative paths in `line` start from `folder`. */
int wishes_read_requirements(struct wishes *wishes, const char *path, struct error *err);
int wishes_read_pip_line(struct wishes *wishes, const char *folder, const char *place,
                         const char *line, struct error *err);
/* addresses.c: a path or a URL. `named` is what stood before "@", or NULL. */
int wishes_read_address(struct wishes *wishes, const char *folder, const char *place,
                        const char *address, const struct requirement *named, struct error *err);
/* environment.c */
int wishes_read_environment(struct wishes *wishes, const char *path, struct error *err);
int wishes_read_conda_spec(struct wishes *wishes, const char *place, const char *spec,
                           struct error *err);
/* names.c: gives each wish the name and the registry that a bundle takes it from, and moves to
 * `left_out` what a bundle must not hold. */
int wishes_translate(struct wishes *wishes, struct error *err);
/* "tensorflow", "torch" or "jax" if a translated wish asks for that, else NULL. */
const char *wish_framework(const struct wish *wish);
