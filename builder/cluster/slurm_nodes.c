#include "cluster/slurm_nodes.h"

#include "base/process.h"

enum {
    ASK_SECONDS = 60
};

/* Leaves out other resources, and the sockets that follow a count in brackets. */
static const char *gpus_in(struct arena *arena, const char *gres)
{
    struct texts gpus = { 0 }, items = texts_split(arena, gres, ",");
    LIST_EACH (item, &items) {
        if (text_equal(item, "gpu") || text_after(item, "gpu:"))
            LIST_ADD(arena, &gpus, arena_slice(arena, item, strcspn(item, "(")));
    }
    return texts_join(arena, &gpus, ",");
}

static struct slurm_node *read_node(struct arena *arena, const char *const *fields)
{
    struct slurm_node *node = ARENA_NEW(arena, struct slurm_node, fields[0], fields[2],
                                        .gres = gpus_in(arena, fields[3]));
    if (!text_equal(fields[4], "(null)"))
        node->features = texts_split(arena, fields[4], ",");
    texts_sort(&node->features);
    return node;
}

int slurm_nodes_list(struct arena *arena, const struct texts *only, struct slurm_nodes *nodes,
                     struct error *err)
{
    struct process process = { .limit_seconds = ASK_SECONDS };
    struct map by_name = { 0 };
    struct texts partitions = { 0 };
    if (!process_find(arena, "sinfo"))
        return error_set(err, "there is no sinfo on PATH. Run this on a login node of a Slurm "
                              "cluster, or run 'tfbundle check' on each node");
    texts_add_all(arena, &process.environment, "SINFO_FORMAT", "SINFO_PARTITION", NULL);
    texts_add_all(arena, &process.argv, "sinfo", "--noheader", "--Node",
                  "--format=%N %R %t %G %f %a", NULL);
    if (process_run(arena, &process, err) < 0)
        return -1;
    struct texts lines = texts_split(arena, process.output, "\n");
    LIST_EACH (line, &lines) {
        struct texts fields = texts_split(arena, line, " ");
        if (fields.count < 5)
            return error_set(err, "cannot read this line of sinfo: %s", line);
        LIST_ADD(arena, &partitions, fields.items[1]);
        if (only->count && !texts_have(only, fields.items[1]))
            continue;
        struct slurm_node *node = map_get(&by_name, fields.items[0]);
        if (!node) {
            node = read_node(arena, fields.items);
            map_put(arena, &by_name, node->name, node);
            if (*node->gres || texts_have(&node->features, "gpu"))
                LIST_ADD(arena, nodes, node);
        }
        LIST_ADD(arena, &node->partitions, fields.items[1]);
        bool is_closed = fields.count > 5 && !text_equal(fields.items[5], "up");
        if (!is_closed)
            LIST_ADD(arena, &node->usable, fields.items[1]);
    }
    LIST_EACH (name, only) {
        if (!texts_have(&partitions, name))
            return error_set(err, "sinfo lists no partition '%s'%s", name,
                             text_suggest(arena, name, &partitions));
    }
    return nodes->count
               ? 0
               : error_set(err, "sinfo lists no node with the resource or the feature 'gpu'");
}

bool slurm_nodes_lack_gpu_resource(struct arena *arena)
{
    struct slurm_nodes nodes = { 0 };
    if (slurm_nodes_list(arena, &(struct texts){ 0 }, &nodes, IGNORE_ERROR) < 0)
        return false;
    LIST_EACH (node, &nodes) {
        if (*node->gres)
            return false;
    }
    return true;
}

const char *slurm_node_kind(struct arena *arena, const struct slurm_node *node)
{
    return text_trim(arena_format(arena, "%s %s %s", texts_join(arena, &node->partitions, ","),
                                  node->gres, texts_join(arena, &node->features, ",")));
}

/* A final "~" marks a node that is switched off until a job comes, "*" one that is silent, and "$"
 * one that is reserved for maintenance. */
int slurm_node_load(const struct slurm_node *node)
{
    static const char *const states[] = { "idle",  "mix*",   "idle*", "plnd*",
                                          "comp*", "alloc*", "resv*" };
    if (node->usable.count == 0 || strpbrk(node->state, "*$"))
        return -1;
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (text_matches(node->state, states[i]))
            return (int)i;
    }
    return -1;
}

const char *slurm_nodes_names(struct arena *arena, const struct slurm_nodes *nodes)
{
    struct texts names = { 0 };
    struct process process = { .limit_seconds = ASK_SECONDS };
    LIST_EACH (node, nodes)
        LIST_ADD(arena, &names, node->name);
    const char *all = texts_join(arena, &names, ",");
    texts_add_all(arena, &process.argv, "scontrol", "show", "hostlistsorted", all, NULL);
    return names.count > 1 && process_run(arena, &process, IGNORE_ERROR) == 0
               ? text_trimmed_copy(arena, process.output)
               : all;
}

static bool shares_any(const struct texts *left, const struct texts *right)
{
    LIST_EACH (text, left) {
        if (texts_have(right, text))
            return true;
    }
    return false;
}

/* Returns partitions or features that every chosen node has one of, and no node of `others` has.
 * Returns none if there are no such. */
static struct texts find_marks(struct arena *arena, const struct slurm_nodes *chosen,
                               const struct slurm_nodes *others, bool are_features)
{
    struct texts taken = { 0 }, marks = { 0 };
    LIST_EACH (node, others)
        LIST_EXTEND(arena, &taken, are_features ? &node->features : &node->partitions);
    taken = texts_distinct(arena, &taken);
    LIST_EACH (node, chosen) {
        const struct texts *own = are_features ? &node->features : &node->usable;
        LIST_EACH (mark, own) {
            if (!texts_have(&taken, mark) && !shares_any(own, &marks))
                LIST_ADD(arena, &marks, mark);
        }
        if (!shares_any(own, &marks))
            return (struct texts){ 0 };
    }
    return marks;
}

/* Where all chosen nodes have the feature "gpu", a site may demand it of every GPU job, or know no
 * other way to ask for one. Returns NULL if there is nothing to ask for. */
static const char *constraint_for(struct arena *arena, const struct slurm_nodes *chosen,
                                  const struct texts *features)
{
    const char *any = features->count ? texts_join(arena, features, "|") : NULL;
    LIST_EACH (node, chosen) {
        if (!texts_have(&node->features, "gpu"))
            return any;
    }
    if (!any || texts_have(features, "gpu"))
        return "gpu";
    return arena_format(arena, features->count > 1 ? "gpu&(%s)" : "gpu&%s", any);
}

struct texts slurm_nodes_select(struct arena *arena, const struct slurm_nodes *nodes)
{
    struct slurm_nodes chosen = { 0 }, others = { 0 }, neighbours = { 0 };
    struct texts options = { 0 };
    LIST_EACH (node, nodes)
        LIST_ADD(arena, node->is_chosen ? &chosen : &others, node);
    if (chosen.count == 0)
        return options;
    struct texts partitions = find_marks(arena, &chosen, &others, false);
    if (partitions.count == 0)
        partitions = find_marks(arena, &chosen, &(struct slurm_nodes){ 0 }, false);
    LIST_ADD(arena, &options,
             arena_format(arena, "--partition=%s", texts_join(arena, &partitions, ",")));
    LIST_EACH (node, &others) {
        if (shares_any(&node->partitions, &partitions))
            LIST_ADD(arena, &neighbours, node);
    }
    struct texts features = { 0 };
    if (neighbours.count)
        features = find_marks(arena, &chosen, &neighbours, true);
    const char *constraint = constraint_for(arena, &chosen, &features);
    if (constraint)
        LIST_ADD(arena, &options, arena_format(arena, "--constraint=%s", constraint));
    if (neighbours.count && features.count == 0)
        LIST_ADD(arena, &options,
                 arena_format(arena, "--exclude=%s", slurm_nodes_names(arena, &neighbours)));
    return options;
}

/* Returns "" if the line has no such field. */
static const char *field_of(struct arena *arena, const char *line, const char *start)
{
    const char *at = strstr(line, start);
    return at ? arena_slice(arena, at + strlen(start), strcspn(at + strlen(start), " ")) : "";
}

const char *slurm_nodes_options_for(struct arena *arena, const char *machine)
{
    struct process process = { .limit_seconds = ASK_SECONDS };
    struct texts fitting = { 0 }, others = { 0 };
    const char *node = NULL;
    texts_add_all(arena, &process.argv, "scontrol", "--oneliner", "show", "node", NULL);
    if (process_run(arena, &process, IGNORE_ERROR) < 0)
        return NULL;
    struct texts lines = texts_split(arena, process.output, "\n");
    LIST_EACH (line, &lines) {
        struct texts partitions = texts_split(arena, field_of(arena, line, " Partitions="), ",");
        const char *own = field_of(arena, line, " Arch=");
        /* A node that is switched off has not told its processor. */
        if (!*own)
            continue;
        LIST_EXTEND(arena, text_equal(own, machine) ? &fitting : &others, &partitions);
        if (!node && fitting.count)
            node = field_of(arena, line, "NodeName=");
    }
    LIST_EACH (partition, &fitting) {
        if (!texts_have(&others, partition))
            return arena_format(arena, "--partition=%s", path_for_shell(arena, partition));
    }
    return node ? arena_format(arena, "--partition=%s --nodelist=%s",
                               path_for_shell(arena, fitting.items[0]), path_for_shell(arena, node))
                : NULL;
}
