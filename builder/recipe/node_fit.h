/* This judges, before any build, whether a recipe would run on nodes that the user describes. */
#pragma once

#include "common/catalogue.h"
#include "recipe/recipe.h"

struct gpu_node {
    const char *driver, *glibc;
    struct texts gpus; /* These are compute capabilities such as "8.0", in ascending order. */
    const struct platform *platform; /* NULL stands for the host's. */
};

struct node_fit {
    const char *runs; /* "yes", "no", "not measured" or "not promised" */
    const char *code; /* It may be NULL. */
    const char *why;
};

/* Reads the values of --driver, --gpu and --glibc. The first and the last may be NULL. A GPU that
 * exists only beside one kind of processor sets the platform. */
int gpu_node_parse(struct arena *arena, const char *driver, const struct texts *gpus,
                   const char *glibc, struct gpu_node *node, struct error *err);
bool gpu_node_is_driver(const char *text);
bool gpu_node_is_described(const struct gpu_node *node);
const struct platform *gpu_node_platform(const struct gpu_node *node);

/* Returns what was measured of a built-in recipe or a stack of the table. For any other key it
 * returns what the recipe itself says. */
const struct catalogue_entry *node_fit_needs(struct arena *arena, const char *key,
                                             const struct recipe *recipe);
/* A recipe that will be solved anew may get packages that need all the glibc that it allows. */
const struct catalogue_entry *node_fit_needs_unsolved(struct arena *arena, const char *key,
                                                      const struct recipe *recipe);
/* The answer is that for the GPU which fares worst. */
struct node_fit node_fit_judge(struct arena *arena, const struct gpu_node *node,
                               const struct catalogue_entry *needs);
/* The best answer has 0. */
int node_fit_badness(struct node_fit fit);
/* Returns false for "no" and "not promised". */
bool node_fit_is_good(struct node_fit fit);
/* Returns compute capabilities such as "3.5-8.9+", where "+" adds later ones through the JIT. */
const char *node_fit_describe_gpus(struct arena *arena, const struct catalogue_entry *needs);
