#include "cluster/job_script.h"

#include "base/embedded.h"
#include "bundle/output.h"
#include "cluster/slurm_nodes.h"

#define RUN_ONCE "\n\"$finish\" \"$bundle/bin/tfbundle-run\" -- \"$@\"\n"

/* sbatch reads quotes and backslashes in these lines, and expands nothing. */
static void add_option(struct buffer *text, const char *option)
{
    size_t name_length = strcspn(option, "=");
    const char *value = option + name_length + (option[name_length] != '\0');
    buffer_format(text, "#SBATCH %.*s", (int)(value - option), option);
    bool plain = !*value || text_is_word(value, ".,:/@%_+-=");
    buffer_add(text, "\"", !plain);
    for (; *value; value++) {
        buffer_add(text, "\\", *value == '"' || *value == '\\');
        buffer_add(text, value, 1);
    }
    buffer_format(text, "%s\n", plain ? "" : "\"");
}

/* Looks for an item of --gres or --tres-per-task such as "gpu:a100:2" or "gres/gpu=1". MPS and
 * shards count, because they are parts of a GPU. */
static bool names_gpu(struct arena *arena, const char *items)
{
    static const char *const kinds[] = { "gpu", "mps", "shard", NULL };
    struct texts list = texts_split(arena, items, ",");
    LIST_EACH (item, &list) {
        item += text_matches(item, "gres[/:]*") ? strlen("gres/") : 0;
        if (text_matches_any(arena_slice(arena, item, strcspn(item, ":=")), kinds))
            return true;
    }
    return false;
}

/* Returns true if every node that meets the constraint has the feature "gpu". A choice in round
 * brackets, as in "gpu&(a|b)", does not change that. */
static bool demands_gpu_node(struct arena *arena, const char *constraint)
{
    char *outside = arena_copy(arena, constraint);
    int depth = 0;
    for (char *at = outside; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth > 0)
            *at = '(';
    }
    struct texts terms = texts_split(arena, outside, "&,");
    return texts_have(&terms, "gpu") && !strchr(outside, '|');
}

/* Returns what follows "--NAME=" in the last such option, or NULL. */
static const char *value_of(const struct texts *options, const char *start)
{
    const char *value = NULL;
    LIST_EACH (option, options) {
        if (text_after(option, start))
            value = text_after(option, start);
    }
    return value;
}

/* Given a number of tasks, --ntasks-per-gpu works out the GPUs by itself. */
static bool asks_for_gpu(struct arena *arena, const struct texts *options)
{
    static const char *const lists[] = { "--gres=*", "--tres-per-task=*", NULL };
    LIST_EACH (option, options) {
        if (text_after(option, "--gpus") ||
            (text_matches_any(option, lists) && names_gpu(arena, strchr(option, '=') + 1)))
            return true;
    }
    return value_of(options, "--ntasks-per-gpu=") && value_of(options, "--ntasks=");
}

/* Some sites have no GPU resource to ask for or to grant, and give out whole nodes by the feature
 * "gpu". Others want both the feature and the resource, so only Slurm or the user can tell. */
static bool gets_gpus_by_feature(struct arena *arena, const struct texts *options)
{
    const char *constraint = value_of(options, "--constraint="),
               *gres = value_of(options, "--gres=");
    if (!constraint || !demands_gpu_node(arena, constraint))
        return false;
    return (gres && strcasecmp(gres, "none") == 0) || slurm_nodes_lack_gpu_resource(arena);
}

/* Slurm may spread the GPUs of --gpus over nodes, of which a command that runs once sees one. */
static bool needs_one_node(const struct job_script *job, const struct texts *options)
{
    if (job->launcher || value_of(options, "--nodes=") || value_of(options, "--nodelist="))
        return false;
    return job->jupyter || (value_of(options, "--gpus=") && !value_of(options, "--ntasks"));
}

static int read_options(struct arena *arena, const struct job_script *job, struct texts *options,
                        struct error *err)
{
    LIST_EACH (typed, &job->options) {
        const char *option = *typed == '-' ? typed : arena_format(arena, "--%s", typed);
        if (!text_after(option, "--") || !text_is_printable(option) ||
            !text_is_word(arena_slice(arena, option + 2, strcspn(option + 2, "=")), "-"))
            return error_usage(
                err, "--sbatch takes one of sbatch's long options, such as --sbatch time=2:00:00");
        LIST_ADD(arena, options, option);
    }
    if (!value_of(options, "--job-name"))
        LIST_ADD(arena, options, arena_format(arena, "--job-name=%s", job->name));
    if (needs_one_node(job, options))
        LIST_ADD(arena, options, "--nodes=1");
    return 0;
}

/* Of several --gres lines sbatch keeps only the last, so they become one. */
static void add_options(struct arena *arena, const struct texts *options, struct buffer *text)
{
    struct texts gres = { 0 };
    LIST_EACH (option, options) {
        const char *items = text_after(option, "--gres=");
        if (!items)
            add_option(text, option);
        else if (*items && strcasecmp(items, "none") != 0)
            LIST_ADD(arena, &gres, items);
    }
    if (gres.count)
        add_option(text, arena_format(arena, "--gres=%s", texts_join(arena, &gres, ",")));
}

/* Returns an embedded script without its first line, which is for the linter. */
static const char *part(const char *name)
{
    return strchr(embedded_find(name).data, '\n') + 1;
}

int job_script_write(struct arena *arena, const struct job_script *job, const char **out,
                     struct error *err)
{
    auto_buffer struct buffer text = { 0 };
    struct texts options = { 0 };
    if (read_options(arena, job, &options, err) < 0)
        return -1;
    bool has_request = asks_for_gpu(arena, &options),
         by_feature = !has_request && gets_gpus_by_feature(arena, &options);
    if (!has_request && !by_feature)
        LIST_ADD(arena, &options, "--gres=gpu:1");
    buffer_format(&text, "#!/bin/sh\n");
    add_options(arena, &options, &text);
    buffer_format(&text, "\nset -eu\nbundle=%s\n", path_for_shell(arena, job->root));
    buffer_format(&text, "launcher=%s\n", job->launcher ? job->launcher : "");
    if (by_feature)
        buffer_format(&text, "export TFBUNDLE_ALL_GPUS=1\n");
    if (job->limit_seconds)
        buffer_format(&text, "export TFBUNDLE_CHECK_TIMEOUT=\"${TFBUNDLE_CHECK_TIMEOUT:-%ld}\"\n",
                      job->limit_seconds);
    if (job->command.count) {
        buffer_format(&text, "[ $# -gt 0 ] || set --");
        LIST_EACH (word, &job->command)
            buffer_format(&text, " %s", path_for_shell(arena, word));
        buffer_format(&text, "\n");
    } else if (!job->jupyter) {
        buffer_format(&text, ": \"${1:?name the command: sbatch SCRIPT python train.py}\"\n");
    }
    buffer_format(&text, "%s", part("shell/job-start.sh"));
    if (!job->launcher && !job->jupyter)
        buffer_format(&text, "%s", part("shell/job-once.sh"));
    buffer_format(&text, "%s%s", part("shell/job-gpus.sh"), part("shell/job-probe.sh"));
    if (job->launcher)
        buffer_format(&text, "%s%s", part("shell/job-ranks.sh"),
                      part(arena_format(arena, "shell/job-%s.sh", job->launcher)));
    else
        buffer_format(&text, "%s", job->jupyter ? part("shell/job-jupyter.sh") : RUN_ONCE);
    *out = output_seal(arena, buffer_text(&text), SEAL_SHELL);
    return 0;
}
