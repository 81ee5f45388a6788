#include "cluster/job_script.h"

#include "base/embedded.h"
#include "base/hash.h"

#define ALL_GPUS "export TFBUNDLE_ALL_GPUS=1"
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

/* Returns true if every node that meets the constraint has the feature "gpu". */
static bool demands_gpu_node(struct arena *arena, const char *constraint)
{
    for (char *rest = arena_copy(arena, constraint), *term; (term = strsep(&rest, "&,"));) {
        if (text_equal(term, "gpu") && !strchr(constraint, '|'))
            return true;
    }
    return false;
}

/* `*by_constraint` is set if only a constraint asks for the GPU. A site whose nodes are chosen
 * that way has no such resource to ask for, or to grant. */
static int add_options(struct arena *arena, const struct job_script *job, struct buffer *text,
                       bool *by_constraint, struct error *err)
{
    bool has_name = false, has_gpu = false, has_gpu_node = false;
    /* Of several --gres lines sbatch keeps only the last, so they become one. */
    struct texts gres = { 0 };
    LIST_EACH (typed, &job->options) {
        const char *option = *typed == '-' ? typed : arena_format(arena, "--%s", typed);
        if (!text_after(option, "--") || !text_is_printable(option) ||
            !text_is_word(arena_slice(arena, option + 2, strcspn(option + 2, "=")), "-"))
            return error_usage(
                err, "--sbatch takes one of sbatch's long options, such as --sbatch time=2:00:00");
        const char *value = option + strcspn(option, "=") + (strchr(option, '=') != NULL);
        has_name |= text_after(option, "--job-name") != NULL;
        has_gpu |= text_after(option, "--gpus") != NULL;
        if (text_after(option, "--gres=") || text_after(option, "--tres-per-task="))
            has_gpu |= names_gpu(arena, value);
        if (text_after(option, "--constraint="))
            has_gpu_node = demands_gpu_node(arena, value);
        if (!text_after(option, "--gres="))
            add_option(text, option);
        else if (*value && strcasecmp(value, "none") != 0)
            LIST_ADD(arena, &gres, value);
    }
    if (!has_name)
        add_option(text, arena_format(arena, "--job-name=%s", job->name));
    if (!has_gpu && !has_gpu_node)
        LIST_ADD(arena, &gres, "gpu:1");
    if (gres.count)
        add_option(text, arena_format(arena, "--gres=%s", texts_join(arena, &gres, ",")));
    *by_constraint = has_gpu_node && !has_gpu;
    return 0;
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
    buffer_format(&text, "#!/bin/sh\n");
    bool by_constraint = false;
    if (add_options(arena, job, &text, &by_constraint, err) < 0)
        return -1;
    buffer_format(&text, "\nset -eu\nbundle=%s\n", path_for_shell(arena, job->root));
    if (by_constraint)
        buffer_format(&text, ALL_GPUS "\n");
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
    if (job->launcher)
        buffer_format(&text, "%s%s", part("shell/job-ranks.sh"),
                      part(arena_format(arena, "shell/job-%s.sh", job->launcher)));
    else
        buffer_format(&text, "%s", job->jupyter ? part("shell/job-jupyter.sh") : RUN_ONCE);
    *out = arena_copy(arena, buffer_text(&text));
    return 0;
}

/* Returns the lines before the fixed part, sorted, and without `added`, which may be NULL. */
static const char *request_in(struct arena *arena, const char *script, const char *fixed,
                              const char *added)
{
    struct texts lines =
                     texts_split(arena, arena_slice(arena, script, (size_t)(fixed - script)), "\n"),
                 kept = { 0 };
    LIST_EACH (line, &lines) {
        if (!text_equal(line, added))
            LIST_ADD(arena, &kept, line);
    }
    texts_sort(&kept);
    return texts_join(arena, &kept, "\n");
}

bool job_script_is_earlier_form(const char *old, const char *text)
{
    /* These are the SHA-256 of each release's fixed part, without JupyterLab and with it. */
    static const char *const released[][2] = {
        { "4c33acdd2e3026fb440783c09cca47c03eb48edd29e55adc1d651738cbe88c07",
          "a67ac78a6ed49d0f2672e42577ca6495bd55f8f5f5ea1fec524794467cd9cf0d" }
    };
    static const char fixed_start[] = "\n# The job keeps this version";
    auto_arena struct arena *arena = arena_new();
    const char *theirs = strstr(old, fixed_start), *ours = strstr(text, fixed_start);
    bool is_known = false;
    if (strstr(text, part("shell/job-ranks.sh")))
        return false;
    for (size_t i = 0; theirs && ours && i < COUNT_OF(released); i++)
        is_known |= text_equal(hash_bytes(theirs, strlen(theirs)).hex,
                               released[i][text_ends(text, part("shell/job-jupyter.sh"))]);
    return is_known && text_equal(request_in(arena, old, theirs, NULL),
                                  request_in(arena, text, ours, ALL_GPUS));
}
