#include "base/hash.h"
#include "bundle/output.h"
#include "commands/table.h"
#include "version.h"

/* Escapes lines so that roff prints them as they are. */
static void add_lines(struct buffer *page, const char *text)
{
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == '\n') && strchr(".'", *at))
            buffer_format(page, "\\&");
        const char *name = *at == '\\'   ? "\\e"
                           : *at == '-'  ? "\\-"
                           : *at == '\'' ? "\\(aq"
                           : *at == '~'  ? "\\(ti"
                                         : NULL;
        buffer_add(page, name ? name : at, name ? strlen(name) : 1);
    }
    buffer_format(page, "\n");
}

static void start_page(struct buffer *page, const char *title, const char *summary,
                       const char *usage)
{
    buffer_format(page, ".TH %s 1 \"\" \"tfbundle " TFBUNDLE_VERSION "\"\n.ad l\n.SH NAME\n%s \\- ",
                  title, title);
    add_lines(page, summary);
    buffer_format(page, ".SH SYNOPSIS\n");
    add_lines(page, usage);
}

static void write_overview(struct buffer *page)
{
    start_page(page, "tfbundle",
               "one relocatable directory with matching Python, framework, CUDA and cuDNN",
               "tfbundle COMMAND [OPTIONS]");
    buffer_format(page, ".SH COMMANDS\n");
    for (const struct command *const *command = all_commands; *command; command++) {
        buffer_format(page, ".TP\n.BR tfbundle\\-%s (1)\n", (*command)->name);
        add_lines(page, (*command)->summary);
    }
    buffer_format(page, ".SH EXIT STATUS\n0 for success, 1 for a failure, 2 for wrong usage. check "
                        "adds its own.\n");
}

static void write_command(struct arena *arena, const struct command *command, struct buffer *page)
{
    start_page(page, arena_format(arena, "tfbundle-%s", command->name), command->summary,
               help_usage(arena, command));
    buffer_format(page, ".SH DESCRIPTION\n");
    add_lines(page, command->description);
    buffer_format(page, ".SH OPTIONS\n");
    struct option_list specs = command_options(arena, command);
    LIST_EACH (spec, &specs) {
        buffer_format(page, ".TP\n.B ");
        add_lines(page, arena_format(arena, "%s%s %s",
                                     spec->letter ? arena_format(arena, "-%c, ", spec->letter) : "",
                                     spec->name, spec->value ? spec->value : ""));
        add_lines(page, spec->help);
    }
    buffer_format(page, ".SH EXAMPLES\n.nf\n");
    add_lines(page, command->examples);
    buffer_format(page, ".fi\n.SH SEE ALSO\n.BR tfbundle (1)\n");
}

/* A page ends with a comment that holds the hash of the rest, so any release can tell its own. */
#define SEAL ".\\\" sha256 "

static bool is_sealed(const char *page, const void *context)
{
    (void)context;
    const char *seal = strstr(page, SEAL);
    auto_free char *wanted =
        seal ? text_format(SEAL "%s\n", hash_bytes(page, (size_t)(seal - page)).hex) : NULL;
    return text_equal(seal, wanted);
}

/* `command` is NULL for the overview. */
static int write_page(const struct args *args, const struct command *command, struct texts *paths,
                      struct error *err)
{
    auto_buffer struct buffer page = { 0 };
    if (command)
        write_command(args->arena, command, &page);
    else
        write_overview(&page);
    const char *path = arena_format(args->arena, "%s/tfbundle%s%s.1", args->operand,
                                    command ? "-" : "", command ? command->name : "");
    LIST_ADD(args->arena, paths, path);
    buffer_format(&page, SEAL "%s\n", hash_bytes(page.data, page.size).hex);
    return output_write(
        &(struct output){ path, buffer_text(&page), OUTPUT_SET_ASIDE, .is_ours = is_sealed }, err);
}

static int run(const struct args *args, struct error *err)
{
    struct texts paths = { 0 };
    if (write_page(args, NULL, &paths, err) < 0)
        return -1;
    for (const struct command *const *command = all_commands; *command; command++) {
        if (write_page(args, *command, &paths, err) < 0)
            return -1;
    }
    json_add_texts(args->result, "pages", &paths);

    args_print(args, "Wrote %zu pages to %s\n", paths.count, args->operand);
    return 0;
}

const struct command command_manual = {
    .name = "manual",
    .operand = "DIR",
    .summary = "Write the man pages into a directory",
    .description = "'make install' and the release put them under share/man already.",
    .examples = "tfbundle manual ~/.local/share/man/man1",
    .run = run,
};
