#include "commands/table.h"

void help_print_overview(void)
{
    puts("tfbundle builds one relocatable directory with matching Python, framework, CUDA and "
         "cuDNN.\n"
         "\n"
         "Usage: tfbundle COMMAND [OPTIONS]\n"
         "       tfbundle COMMAND --help\n"
         "       tfbundle --version\n"
         "\n"
         "Commands:");
    for (const struct command *const *commands = all_commands; *commands; commands++)
        printf("  %-12s%s\n", (*commands)->name, (*commands)->summary);
    puts("\n"
         "Examples:\n"
         "  tfbundle list\n"
         "  tfbundle new lab --tensorflow 2.10 -r requirements.txt\n"
         "  tfbundle build tf-2.12-cuda11.8 -o /project/tf\n"
         "  /project/tf/bin/tfbundle-check\n"
         "  /project/tf/bin/python train.py\n"
         "\n"
         "Exit status: 0 success, 1 failure, 2 wrong usage.");
}

const char *help_usage(struct arena *arena, const struct command *command)
{
    const char *operand = "";
    if (command->operand)
        operand =
            arena_format(arena, command->operand_is_optional ? " [%s]" : " %s", command->operand);
    if (command->second_operand)
        operand = arena_format(arena, "%s %s", operand, command->second_operand);
    if (command->rest_needs_no_dashes)
        operand = arena_format(arena, "%s %s...", operand, command->rest);
    return arena_format(arena, "tfbundle %s%s [OPTIONS]%s", command->name, operand,
                        command->rest && !command->rest_needs_no_dashes
                            ? arena_format(arena, " [-- %s...]", command->rest)
                            : "");
}

void help_print_command(struct arena *arena, const struct command *command)
{
    printf("Usage: %s\n\n%s.\n%s\n\nOptions:\n", help_usage(arena, command), command->summary,
           command->description);
    struct option_list specs = command_options(arena, command);
    LIST_EACH (spec, &specs)
        printf("  %-4s%-24s%s\n", spec->letter ? arena_format(arena, "-%c,", spec->letter) : "",
               arena_format(arena, "%s %s", spec->name, spec->value ? spec->value : ""),
               spec->help);
    puts("\nExamples:");
    struct texts examples = texts_split(arena, command->examples, "\n");
    LIST_EACH (example, &examples)
        printf("  %s\n", example);
}
