/* Which Python, CUDA and cuDNN go with each release of a framework: recipes/table/stacks.json. */
#pragma once

#include "recipe/recipe.h"
#include "tables/framework.h"

struct version_range {
    const char *oldest, *newest;
};

struct stack {
    const struct framework *framework;
    const char *version; /* its first two numbers */
    const char *key;     /* its name in common/catalogue.h */
    struct version_range python, cuda, cudnn;
    const struct json *avoid;    /* patch releases that cannot be installed, with the reasons */
    const struct json *document; /* its recipe, as that is written */
    struct recipe *recipe;       /* and merged */
};
DEFINE_LIST(stacks, struct stack *);

/* Of struct stack: each framework's, oldest first. */
int stacks_load(struct arena *arena, struct stacks *stacks, struct error *err);
/* The stack for any release of a framework, or NULL. */
const struct stack *stacks_find(const struct stacks *stacks, const char *framework,
                                const char *version);
/* "7.0", "11.1 to 11.8" or "7.6 or a later 7.x". */
const char *version_range_text(struct arena *arena, struct version_range range);
/* By the first two numbers. */
bool version_range_holds(struct version_range range, const char *version);
