/* This finds the shell commands in a script, a Dockerfile or a README. None is ever run. */
#pragma once

#include "base/base.h"

struct shell_command {
    struct texts words;  /* They have lost their quotes. Variables are not expanded. */
    const char *comment; /* This follows the line's "#", or is "". */
    int line;
    bool may_be_prose; /* Nothing in the document marks it as code. */
};
DEFINE_LIST(shell_commands, struct shell_command *);

struct shell_commands shell_commands_in_script(struct arena *arena, const char *text);
/* `text` is Markdown, reStructuredText or plain text. */
struct shell_commands shell_commands_in_document(struct arena *arena, const char *text);
