#include "site/job_script.h"

#include <string.h>

#include "base/embedded.h"
#include "base/path.h"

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

static int add_options(struct arena *arena, const struct job_script *job, struct buffer *text,
                       struct error *err)
{
    bool has_name = false, has_gpu = false;
    for (size_t i = 0; i < job->options.count; i++) {
        const char *typed = job->options.items[i];
        const char *option = *typed == '-' ? typed : arena_format(arena, "--%s", typed);
        if (!text_after(option, "--") || !text_is_printable(option) ||
            !text_is_word(arena_slice(arena, option + 2, strcspn(option + 2, "=")), "-"))
            return error_usage(
                err, "--sbatch takes one of sbatch's long options, such as --sbatch time=2:00:00");
        has_name |= text_after(option, "--job-name") != NULL;
        /* A site whose nodes are chosen by constraint has no such resource to ask for. */
        has_gpu |= text_after(option, "--gres") || text_after(option, "--gpus") ||
                   text_matches(option, "--constraint=*gpu*");
        add_option(text, option);
    }
    if (!has_name)
        add_option(text, arena_format(arena, "--job-name=%s", job->name));
    if (!has_gpu)
        add_option(text, "--gres=gpu:1");
    return 0;
}

/* The script's text without its first line, which is for the linter. */
static const char *part(const char *name)
{
    return strchr(embedded_find(name).data, '\n') + 1;
}

int job_script_write(struct arena *arena, const struct job_script *job, const char **out,
                     struct error *err)
{
    auto_buffer struct buffer text = { 0 };
    buffer_format(&text, "#!/bin/sh\n");
    if (add_options(arena, job, &text, err) < 0)
        return -1;
    buffer_format(&text, "\nset -eu\nbundle=%s\n", path_for_shell(arena, job->root));
    if (job->command.count) {
        buffer_format(&text, "[ $# -gt 0 ] || set --");
        for (size_t i = 0; i < job->command.count; i++)
            buffer_format(&text, " %s", path_for_shell(arena, job->command.items[i]));
        buffer_format(&text, "\n");
    } else if (!job->jupyter) {
        buffer_format(&text, ": \"${1:?name the command: sbatch SCRIPT python train.py}\"\n");
    }
    buffer_format(&text, "%s%s", part("shell/job-start.sh"),
                  job->jupyter ? part("shell/job-jupyter.sh")
                               : "\nexec \"$bundle/bin/tfbundle-run\" -- \"$@\"\n");
    *out = arena_copy(arena, buffer_text(&text));
    return 0;
}
