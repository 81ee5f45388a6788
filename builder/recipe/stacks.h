/* A stack is a release of a framework with the Python, CUDA and cuDNN that go with it. They are
 * listed in recipes/table/stacks.json. */
#pragma once

#include "recipe/recipe.h"
#include "tables/framework.h"

struct version_range {
    const char *oldest, *newest;
};

DEFINE_LIST(stacks, struct stack *);

struct stack {
    const struct framework *framework;
    /* It has two numbers, such as "2.12". With three, it covers only the patches up to that one. */
    const char *version;
    const char *released; /* This is the day of its first wheel. */
    bool holds_cuda;      /* Its wheel holds CUDA and cuDNN. */
    const char *key;      /* Its measurements stand under this name. */
    struct version_range python, cuda, cudnn;
    const struct json *avoid;    /* These patch releases cannot be installed. Each has a reason. */
    const struct json *last_for; /* Each of these Pythons has wheels only up to that patch. */
    const struct json *cuda_since;   /* stacks.json explains this. */
    const struct json *document;     /* This is its recipe as written, */
    struct recipe *recipe;           /* and this is merged with what that extends. */
    const char *breaks, *index_cuda; /* stacks.json explains these two. Each may be NULL. */

    /* Another build of a release is a stack too, and is listed only here. */
    struct stacks builds;
    const struct stack *release; /* This is the release's own build, which may be this one. */
    const char *how;             /* Another build is described like this, */
    const char *conda_build;     /* and may be among conda-forge's builds of this pattern. */
};

/* Loads each framework's stacks, oldest first. */
int stacks_load(struct arena *arena, struct stacks *stacks, struct error *err);
/* Returns the stack for any patch release of a framework, or NULL. */
const struct stack *stacks_find(const struct stacks *stacks, const char *framework,
                                const char *version);
/* Returns why this patch release cannot be installed, or NULL. */
const char *stacks_why_avoided(const struct stack *stack, const char *version);
/* Returns why PyPI's wheel of this patch release cannot use a GPU on that platform, or NULL. */
const char *stacks_why_no_cuda(struct arena *arena, const struct stack *stack, const char *version,
                               const struct platform *platform);
/* Returns "11.8" for a text that names the build cu118, and otherwise NULL. */
const char *stacks_cuda_of_build(struct arena *arena, const char *text);
/* Returns text such as "7.0", "11.1 to 11.8" or "7.6 or a later 7.x". */
const char *version_range_text(struct arena *arena, struct version_range range);
/* Only the first two numbers count. */
bool version_range_holds(struct version_range range, const char *version);
