/* This lists a Slurm cluster's GPU nodes, and finds options that select some of them. */
#pragma once

#include "base/base.h"

struct slurm_node {
    const char *name, *state;
    const char *gres; /* This names its GPUs, or is "" where only a feature says that it has any. */
    struct texts partitions, features;
    struct texts usable; /* These partitions are up. A survey drops those that refuse the user. */
    bool is_chosen;
};
DEFINE_LIST(slurm_nodes, struct slurm_node *);

/* `only` limits the partitions, unless it is empty. */
int slurm_nodes_list(struct arena *arena, const struct texts *only, struct slurm_nodes *nodes,
                     struct error *err);
/* Returns true if sinfo lists GPU nodes, and only a feature says so of each. */
bool slurm_nodes_lack_gpu_resource(struct arena *arena);
/* Nodes with the same partitions, GPUs and features are of one kind, which this describes. */
const char *slurm_node_kind(struct arena *arena, const struct slurm_node *node);
/* Returns 0 for an idle node, more for a busier one, and -1 for one that takes no jobs or has no
 * usable partition. */
int slurm_node_load(const struct slurm_node *node);
/* Returns the names in Slurm's short form, such as "gpu[01-04]". */
const char *slurm_nodes_names(struct arena *arena, const struct slurm_nodes *nodes);
/* Returns sbatch's options for the nodes that are chosen, and none if no node is. */
struct texts slurm_nodes_select(struct arena *arena, const struct slurm_nodes *nodes);
/* Returns srun's options for a node with that processor, or NULL if Slurm tells of none. */
const char *slurm_nodes_options_for(struct arena *arena, const char *machine);
