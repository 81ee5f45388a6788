/* Whether a recipe would run on the nodes that the user describes, judged before any build. */
#pragma once

#include "common/catalogue.h"
#include "recipe/recipe.h"

/* Each part may be missing. */
struct gpu_node {
    const char *driver, *glibc;
    int capability;
};

struct node_fit {
    const char *runs; /* "yes", "no", "not measured" or "not promised" */
    const char *code; /* or NULL */
    const char *why;
};

/* From the values of --driver, --gpu and --glibc, each of which may be NULL. */
int gpu_node_parse(const char *driver, const char *gpu, const char *glibc, struct gpu_node *node,
                   struct error *err);
bool gpu_node_is_described(const struct gpu_node *node);

/* What was measured of a built-in recipe or a stack of the table. Never NULL: for any other key
 * it holds what the recipe itself says. */
const struct catalogue_entry *node_fit_needs(struct arena *arena, const char *key,
                                             const struct recipe *recipe);
/* The same for a recipe that will be solved anew, whose packages may need all the glibc it allows.
 */
const struct catalogue_entry *node_fit_needs_unsolved(struct arena *arena, const char *key,
                                                      const struct recipe *recipe);
struct node_fit node_fit_judge(struct arena *arena, const struct gpu_node *node,
                               const struct catalogue_entry *needs);
/* The compute capabilities, such as "3.5-8.9+", where "+" stands for later ones through JIT. */
const char *node_fit_describe_gpus(struct arena *arena, const struct catalogue_entry *needs);
