#include "formats/python_source.h"

#include <ctype.h>

enum {
    BLOCK_LIMIT = 100, /* Python has the same limit. */
    TAB_COLUMNS = 8
};

struct block {
    int indent;
    enum python_context context;
};

struct splitter {
    struct arena *arena;
    const char *at;
    char *out; /* The statements' texts are written here, one after another. */
    int line;
    struct block blocks[BLOCK_LIMIT];
    size_t block_count;
};

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80);
}

static bool starts_with_word(const char *text, const char *word)
{
    const char *rest = *text == *word ? text_after(text, word) : NULL;
    return rest && !is_name_byte(*rest);
}

/* Returns the context of the block that a header opens, or -1 if the text is no header. */
static int context_opened_by(const char *header)
{
    static const char *const conditions[] = { "if",  "elif",   "else",    "for",  "while",
                                              "try", "except", "finally", "case", "match" };
    if (starts_with_word(header, "def") || starts_with_word(header, "async") ||
        text_matches(header, "if*__name__*==*"))
        return PYTHON_ON_CALL;
    if (starts_with_word(header, "with"))
        return strstr(header, "suppress") ? PYTHON_CONDITIONAL : PYTHON_ON_IMPORT;
    if (starts_with_word(header, "class"))
        return PYTHON_ON_IMPORT;
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        if (starts_with_word(header, conditions[i]))
            return PYTHON_CONDITIONAL;
    }
    return -1;
}

/* Steps over a line's end, of any system's kind. Returns false if none is here. */
static bool take_newline(struct splitter *splitter)
{
    if (*splitter->at != '\n' && *splitter->at != '\r')
        return false;
    splitter->at += text_after(splitter->at, "\r\n") ? 2 : 1;
    splitter->line++;
    return true;
}

/* Returns false if the string has no end. */
static bool take_string(struct splitter *splitter)
{
    const char *open = splitter->at;
    size_t quotes = open[1] == *open && open[2] == *open ? 3 : 1;
    const char *content = splitter->at += quotes;
    while (*splitter->at != *open || strncmp(splitter->at, open, quotes) != 0) {
        bool is_escaped = *splitter->at == '\\';
        splitter->at += is_escaped;
        if (!*splitter->at || (quotes == 1 && !is_escaped && strchr("\r\n", *splitter->at)))
            return false;
        if (!take_newline(splitter))
            splitter->at++;
    }
    size_t length = (size_t)(splitter->at - content);
    *splitter->out++ = '"';
    if (strspn(content, "0123456789.") == length)
        splitter->out = mempcpy(splitter->out, content, length);
    *splitter->out++ = '"';
    splitter->at += quotes;
    return true;
}

/* Copies up to a line's end, a semicolon or a header's colon. `*opened` becomes what
 * context_opened_by() says of it. Returns false if a string or a bracket has no partner. */
static bool take_statement(struct splitter *splitter, int *opened)
{
    const char *start = splitter->out;
    int depth = 0;
    *opened = -1;
    for (bool has_colon = false; *splitter->at && *opened < 0;) {
        char byte = *splitter->at;
        if (depth == 0 && (byte == '\n' || byte == '\r' || byte == ';'))
            break;
        if (byte == '"' || byte == '\'') {
            if (!take_string(splitter))
                return false;
        } else if (byte == '#') {
            splitter->at += strcspn(splitter->at, "\r\n");
        } else if (byte == '\\' || byte == '\n' || byte == '\r') {
            splitter->at += byte == '\\';
            take_newline(splitter);
            *splitter->out++ = ' ';
        } else {
            depth += (byte == '(' || byte == '[' || byte == '{') -
                     (byte == ')' || byte == ']' || byte == '}');
            *splitter->out++ = *splitter->at++;
        }
        if (byte == ':' && depth == 0 && !has_colon && *splitter->at != '=') {
            *splitter->out = '\0';
            *opened = context_opened_by(start);
            has_colon = true;
        }
    }
    *splitter->out++ = '\0';
    return depth == 0;
}

static int take_indent(struct splitter *splitter)
{
    int indent = 0;
    for (; *splitter->at && strchr(" \t\f", *splitter->at); splitter->at++)
        indent += *splitter->at == '\t' ? TAB_COLUMNS - indent % TAB_COLUMNS : 1;
    return indent;
}

/* Returns 0, or the line of a statement that cannot be read. */
static int take_line(struct splitter *splitter, struct python_statements *statements)
{
    int indent = take_indent(splitter), opened = -1;
    if (strchr("#!%", *splitter->at))
        splitter->at += strcspn(splitter->at, "\r\n");
    while (*splitter->at && !take_newline(splitter)) {
        while (opened < 0 && splitter->blocks[splitter->block_count - 1].indent >= indent)
            splitter->block_count--;
        struct python_statement statement = { splitter->out, splitter->line,
                                              splitter->blocks[splitter->block_count - 1].context };
        int own = -1;
        if (!take_statement(splitter, &own) || splitter->block_count == BLOCK_LIMIT)
            return statement.line;
        LIST_ADD(splitter->arena, statements,
                 arena_duplicate(splitter->arena, &statement, sizeof(statement)));
        if (own >= 0) {
            opened = own > (int)statement.context ? own : (int)statement.context;
            splitter->blocks[splitter->block_count++] =
                (struct block){ indent, (enum python_context)opened };
        }
        splitter->at += strspn(splitter->at, "; \t");
    }
    return 0;
}

int python_source_split(struct arena *arena, const char *source, struct python_statements *out)
{
    /* At worst, each byte is a statement with a NUL of its own. */
    struct splitter splitter = { arena,
                                 source,
                                 arena_alloc(arena, 2 * strlen(source) + 2),
                                 1,
                                 .blocks = { { .indent = -1 } },
                                 .block_count = 1 };
    while (text_after(splitter.at, "\xef\xbb\xbf"))
        splitter.at += 3;
    int bad_line = 0;
    while (*splitter.at && !bad_line)
        bad_line = take_line(&splitter, out);
    return bad_line;
}

/* Returns the dotted name that `text` starts with, after any white space, or NULL. */
static const char *first_name(struct arena *arena, const char *text)
{
    const char *start = text + strspn(text, " \t("), *end = start;
    while (is_name_byte(*end) || *end == '.' || *end == '*')
        end++;
    return end > start ? arena_slice(arena, start, (size_t)(end - start)) : NULL;
}

static struct texts list_names(struct arena *arena, const char *text)
{
    struct texts items = texts_split(arena, text, ","), names = { 0 };
    LIST_EACH (item, &items)
        LIST_ADD(arena, &names, first_name(arena, item));
    return names;
}

struct python_imports python_source_imports(struct arena *arena, const char *statement)
{
    struct python_imports imports = { 0 };
    if (starts_with_word(statement, "import")) {
        struct texts modules = list_names(arena, statement + strlen("import"));
        LIST_EACH (module, &modules)
            LIST_ADD(arena, &imports, ARENA_NEW(arena, struct python_import, .module = module));
    }
    if (!starts_with_word(statement, "from"))
        return imports;
    const char *module = first_name(arena, statement + strlen("from"));
    const char *rest = module ? strstr(statement + strlen("from"), module) + strlen(module) : "";
    rest += strspn(rest, " \t");
    if (module && starts_with_word(rest, "import"))
        LIST_ADD(arena, &imports,
                 ARENA_NEW(arena, struct python_import, module,
                           list_names(arena, rest + strlen("import"))));
    return imports;
}
