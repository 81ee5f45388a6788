#include "formats/shell_commands.h"

#define NO_BREAK_SPACE "\xc2\xa0"

/* Reads one word into `word`, and returns what follows it. */
static const char *take_word(const char *at, struct buffer *word)
{
    for (char quote = 0; *at && (quote || !strchr(" \t;&|", *at)); at++) {
        if (*at == quote)
            quote = 0;
        else if (!quote && strchr("'\"", *at) && strchr(at + 1, *at))
            quote = *at;
        else
            buffer_add(word, at, 1);
    }
    return at;
}

static void add_line(struct arena *arena, const char *at, struct shell_command start,
                     struct shell_commands *commands)
{
    size_t first = commands->count;
    struct shell_command *command = NULL;
    /* A prompt, or a notebook's escape. */
    at += strspn(at, " \t$>!%");
    while (*(at += strspn(at, " \t")) && *at != '#') {
        auto_buffer struct buffer word = { 0 };
        if (strchr(";&|", *at)) {
            command = NULL;
            at++;
            continue;
        }
        if (!command)
            LIST_ADD(arena, commands, command = arena_duplicate(arena, &start, sizeof(start)));
        at = take_word(at, &word);
        LIST_ADD(arena, &command->words, arena_copy(arena, buffer_text(&word)));
    }
    for (size_t i = first; i < commands->count; i++)
        commands->items[i]->comment = at;
}

/* Returns the next line with those that a backslash joins to it, and counts them. */
static const char *take_line(struct arena *arena, const char **rest, int *line_count)
{
    auto_buffer struct buffer joined = { 0 };
    for (bool goes_on = true; goes_on && **rest;) {
        size_t length = strcspn(*rest, "\r\n"), kept = length;
        while (kept > 0 && strchr(" \t", (*rest)[kept - 1]))
            kept--;
        /* Docker allows a comment among the lines of one command. */
        bool is_inner_comment = joined.size && (*rest)[strspn(*rest, " \t")] == '#';
        goes_on = is_inner_comment || (kept > 0 && (*rest)[kept - 1] == '\\');
        if (!is_inner_comment)
            buffer_format(&joined, "%.*s ", (int)kept - goes_on, *rest);
        *rest += length;
        *rest += text_after(*rest, "\r\n") ? 2 : **rest != '\0';
        ++*line_count;
    }
    return text_replace(arena, buffer_text(&joined), NO_BREAK_SPACE, " ");
}

struct shell_commands shell_commands_in_script(struct arena *arena, const char *text)
{
    struct shell_commands commands = { 0 };
    for (int count = 0; *text;) {
        struct shell_command start = { .line = count + 1 };
        add_line(arena, take_line(arena, &text, &count), start, &commands);
    }
    return commands;
}

static void add_spans(struct arena *arena, const char *line, struct shell_command start,
                      struct shell_commands *commands)
{
    for (const char *open = strchr(line, '`'); open;) {
        open += strspn(open, "`");
        const char *close = strchr(open, '`');
        if (!close)
            return;
        add_line(arena, arena_slice(arena, open, (size_t)(close - open)), start, commands);
        open = strchr(close + strspn(close, "`"), '`');
    }
}

struct shell_commands shell_commands_in_document(struct arena *arena, const char *text)
{
    struct shell_commands commands = { 0 };
    bool is_fenced = false;
    for (int count = 0; *text;) {
        struct shell_command start = { .line = count + 1 };
        const char *line = take_line(arena, &text, &count), *first = line + strspn(line, " \t>");
        if (text_after(first, "```") && !strstr(first + strspn(first, "`"), "```")) {
            is_fenced = !is_fenced;
        } else if (!is_fenced && strchr(line, '`')) {
            add_spans(arena, line, start, &commands);
        } else {
            start.may_be_prose = !is_fenced && *first != '$';
            add_line(arena, first, start, &commands);
        }
    }
    return commands;
}
