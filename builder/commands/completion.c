#include "commands/table.h"
#include "recipe/recipe.h"

/* A shell offers these words for an operand or a value, and perhaps files. */
struct offer {
    const char *words;
    bool files;
};

static struct offer offer_for(struct arena *arena, const char *placeholder, const char *choices)
{
    static const char *const paths[] = { "DIR",  "FILE",    "PATH",   "BUNDLE",
                                         "DEST", "PACKAGE", "RECIPE", NULL };
    struct texts recipes = recipe_builtin_names(arena);
    if (text_equal(placeholder, "RECIPE"))
        choices = texts_join(arena, &recipes, " ");
    return (struct offer){ choices ? choices : "",
                           placeholder && text_matches_any(placeholder, paths) };
}

static const char *command_names(struct arena *arena)
{
    struct texts names = { 0 };
    for (const struct command *const *command = all_commands; *command; command++)
        LIST_ADD(arena, &names, (*command)->name);
    return texts_join(arena, &names, " ");
}

/* Puts a backslash before each byte of `special`, and `quote` in place of a single quote. */
static const char *escaped(struct arena *arena, const char *text, const char *special,
                           const char *quote)
{
    auto_buffer struct buffer out = { 0 };
    for (; *text; text++) {
        if (*text == '\'')
            buffer_format(&out, "%s", quote);
        else
            buffer_format(&out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
    return arena_copy(arena, buffer_text(&out));
}

static void write_bash_command(struct arena *arena, const struct command *command,
                               struct buffer *out)
{
    struct option_list specs = command_options(arena, command);
    struct texts names = { 0 };
    buffer_format(out, "    %s)\n        case $previous in\n", command->name);
    LIST_EACH (spec, &specs) {
        LIST_ADD(arena, &names, spec->name);
        if (spec->value)
            buffer_format(out, "        %s%s) words='%s' ;;\n", spec->name,
                          spec->letter ? arena_format(arena, " | -%c", spec->letter) : "",
                          offer_for(arena, spec->value, spec->choices).words);
    }
    const char *words = offer_for(arena, command->operand, command->choices).words;
    buffer_format(out,
                  "        %s) words='%s' ;;\n        esac\n        [[ $word != -* ]] || "
                  "words='%s'\n        ;;\n",
                  command->choices ? command->name : "*", words, texts_join(arena, &names, " "));
}

static void write_bash(struct arena *arena, struct buffer *out)
{
    buffer_format(
        out,
        "_tfbundle() {\n"
        "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
        "    case ${COMP_WORDS[1]} in\n");
    for (const struct command *const *command = all_commands; *command; command++)
        write_bash_command(arena, *command, out);
    buffer_format(out,
                  "    esac\n    ((COMP_CWORD > 1)) || words='%s --help --version'\n"
                  "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
                  "complete -o default -F _tfbundle tfbundle\n",
                  command_names(arena));
}

static const char *zsh_action(struct arena *arena, struct offer offer)
{
    if (*offer.words && offer.files)
        return arena_format(arena, "{compadd %s; _files}", offer.words);
    return *offer.words ? arena_format(arena, "(%s)", offer.words) : offer.files ? "_files" : " ";
}

static void write_zsh_command(struct arena *arena, const struct command *command,
                              struct buffer *out)
{
    struct option_list specs = command_options(arena, command);
    buffer_format(out, "%s) _arguments", command->name);
    LIST_EACH (spec, &specs) {
        const char *value =
            spec->value
                ? arena_format(arena, ":value:%s",
                               zsh_action(arena, offer_for(arena, spec->value, spec->choices)))
                : "";
        const char *rest =
            arena_format(arena, "[%s]%s", escaped(arena, spec->help, "[]:", "'\\''"), value);
        buffer_format(out, " \\\n    '*%s%s'", spec->name, rest);
        if (spec->letter)
            buffer_format(out, " \\\n    '*-%c%s'", spec->letter, rest);
    }
    if (command->operand)
        buffer_format(out, " \\\n    '1:%s:%s'", command->operand,
                      zsh_action(arena, offer_for(arena, command->operand, command->choices)));
    buffer_format(out, "%s ;;\n", command->second_operand ? " '*:file:_files'" : "");
}

static void write_zsh(struct arena *arena, struct buffer *out)
{
    buffer_format(out, "#compdef tfbundle\nif ((CURRENT == 2)); then\n    local -a names=(\n");
    for (const struct command *const *command = all_commands; *command; command++)
        buffer_format(out, "        '%s:%s'\n", (*command)->name,
                      escaped(arena, (*command)->summary, "", "'\\''"));
    buffer_format(out, "    )\n    _describe command names\n    return\nfi\nshift "
                       "words\n((CURRENT--))\ncase $words[1] in\n");
    for (const struct command *const *command = all_commands; *command; command++)
        write_zsh_command(arena, *command, out);
    buffer_format(out, "esac\n");
}

static void write_fish(struct arena *arena, struct buffer *out)
{
    for (const struct command *const *each = all_commands; *each; each++) {
        const struct command *command = *each;
        const char *start = arena_format(
            arena, "complete -c tfbundle -n '__fish_seen_subcommand_from %s'", command->name);
        buffer_format(out, "complete -c tfbundle -n __fish_use_subcommand -f -a %s -d '%s'\n",
                      command->name, escaped(arena, command->summary, "\\", "\\'"));
        struct offer operand = offer_for(arena, command->operand, command->choices);
        if (*operand.words)
            buffer_format(out, "%s -a '%s'\n", start, operand.words);
        struct option_list specs = command_options(arena, command);
        LIST_EACH (spec, &specs) {
            struct offer value = offer_for(arena, spec->value, spec->choices);
            buffer_format(out, "%s -l %s%s%s -d '%s'\n", start, spec->name + 2,
                          spec->letter ? arena_format(arena, " -s %c", spec->letter) : "",
                          spec->value ? arena_format(arena, " -%c -a '%s'", value.files ? 'r' : 'x',
                                                     value.words)
                                      : "",
                          escaped(arena, spec->help, "\\", "\\'"));
        }
    }
}

static int run(const struct args *args, struct error *err)
{
    static const struct {
        const char *shell;
        void (*write)(struct arena *arena, struct buffer *out);
    } writers[] = { { "bash", write_bash }, { "zsh", write_zsh }, { "fish", write_fish } };
    auto_buffer struct buffer text = { 0 };
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        if (text_equal(args->operand, writers[i].shell))
            writers[i].write(args->arena, &text);
    }
    if (text.size == 0)
        return error_usage(err, "there is completion for bash, zsh and fish, not for '%s'",
                           args->operand);
    json_add_text(args->result, "text", text.data);

    args_print(args, "%s", text.data);
    return 0;
}

const struct command command_completion = {
    .name = "completion",
    .operand = "SHELL",
    .choices = "bash zsh fish",
    .summary = "Print the completion script for bash, zsh or fish",
    .description = "'make install' and the release put these under share/ already.",
    .examples = "eval \"$(tfbundle completion bash)\"\n"
                "tfbundle completion fish > ~/.config/fish/completions/tfbundle.fish",
    .run = run,
};
