/* Writes a recipe for a framework, the user's nodes and the user's files. */
#pragma once

#include "inputs/project.h"
#include "recipe/node_fit.h"

/* All strings but `name` may be NULL. */
struct new_request {
    const char *name, *like, *python;
    const char *framework, *framework_version;
    struct texts requirements, environments;
    struct gpu_node node;
    bool force;
};

struct new_result {
    struct recipe *recipe;
    struct node_fit fit; /* This is empty unless the request describes a node. */
    struct project project;
};

int new_recipe_run(struct arena *arena, const struct new_request *request,
                   struct new_result *result, struct error *err);
