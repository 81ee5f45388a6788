/* `check --save` and `survey --save` record the user's GPU nodes in nodes.json, beside config.json.
 * Commands that judge or choose a stack take them as their default. */
#pragma once

#include "recipe/node_fit.h"

/* Adds what one answer of the probe says to `nodes`, a JSON object. Returns false, and adds
 * nothing, if the probe saw no driver or no GPU. */
bool saved_nodes_describe(struct arena *arena, const char *name, const struct json *answer,
                          struct json *nodes);
/* Earlier nodes stay unless `nodes` has their names, or `replaces` is set. */
int saved_nodes_write(struct arena *arena, const struct json *nodes, bool replaces,
                      const char **path, struct error *err);
/* Fills in what `node` lacks, and says so. Where it names GPUs, only the nodes with those count. */
int saved_nodes_complete(struct arena *arena, struct gpu_node *node, struct error *err);
/* Does the same, and says nothing. */
int saved_nodes_load(struct arena *arena, struct gpu_node *node, struct error *err);
