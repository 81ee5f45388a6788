#include "base/embedded.h"
#include "bundle/output.h"
#include "commands/table.h"
#include "version.h"

/* Escapes lines so that roff prints them as they are. */
static void add_lines(struct buffer *page, const char *text)
{
    static const char special[] = "\\-'~", *const names[] = { "\\e", "\\-", "\\(aq", "\\(ti" };
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == '\n') && strchr(".'", *at))
            buffer_format(page, "\\&");
        if (strchr(special, *at))
            buffer_format(page, "%s", names[strchr(special, *at) - special]);
        else
            buffer_add(page, at, 1);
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

static int write_overview(struct arena *arena, struct buffer *page, struct error *err)
{
    start_page(page, "tfbundle",
               "one relocatable directory with matching Python, framework, CUDA and cuDNN",
               "tfbundle COMMAND [OPTIONS]");
    buffer_format(page, ".SH COMMANDS\n");
    for (const struct command *const *command = all_commands; *command; command++) {
        buffer_format(page, ".TP\n.BR tfbundle\\-%s (1)\n", (*command)->name);
        add_lines(page, (*command)->summary);
    }
    buffer_format(page, ".SH ENVIRONMENT\n");
    struct json *table = NULL;
    if (json_parse(arena, "variables.json", embedded_find("table/variables.json"), &table, err) < 0)
        return -1;
    JSON_EACH (variable, json_get(table, "users")) {
        buffer_format(page, ".TP\n.B %s\n", json_key(variable));
        add_lines(page, text_replace(arena, json_text(variable), "`", ""));
    }
    buffer_format(page, ".SH EXIT STATUS\n0 for success, 1 for a failure, 2 for wrong usage. check "
                        "adds its own.\n");
    return 0;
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

/* `command` is NULL for the overview. */
static int write_page(const struct args *args, const struct command *command, struct texts *paths,
                      struct error *err)
{
    auto_buffer struct buffer page = { 0 };
    if (command)
        write_command(args->arena, command, &page);
    else if (write_overview(args->arena, &page, err) < 0)
        return -1;
    const char *path = arena_format(args->arena, "%s/tfbundle%s%s.1", args->operand,
                                    command ? "-" : "", command ? command->name : "");
    LIST_ADD(args->arena, paths, path);
    const char *text = output_seal(args->arena, buffer_text(&page), SEAL_ROFF);
    return output_write(&(struct output){ path, text, .otherwise = OUTPUT_SET_ASIDE }, err);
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
