#include "packaging/pypi.h"

#include <ctype.h>

#include "base/url.h"
#include "common/versions.h"
#include "formats/json.h"

enum {
    LICENSE_NAME_LIMIT = 80
};

char *pypi_project(struct arena *arena, const char *requirement)
{
    requirement += strspn(requirement, " \t");
    char *name = arena_slice(arena, requirement, strcspn(requirement, " \t\r\n<>=!~;[(@"));
    size_t length = 0;
    for (const char *at = name; *at; at++) {
        if (!strchr("-_.", *at))
            name[length++] = (char)tolower((unsigned char)*at);
        else if (length == 0 || name[length - 1] != '-')
            name[length++] = '-';
    }
    name[length] = '\0';
    return name;
}

const char *pypi_abi_suffix(const char *python)
{
    return version_compare(python, "3.8") < 0 ? "m" : "";
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static bool ends_headers(const char *line)
{
    return !*line || *line == '\n' || *line == '\r';
}

static const char *header_value(const char *line, const char *name)
{
    size_t length = strlen(name);
    return strncasecmp(line, name, length) == 0 && line[length] == ':' ? line + length + 1 : NULL;
}

static char *rest_of_line(struct arena *arena, const char *text)
{
    return text_trim(arena_slice(arena, text, strcspn(text, "\n")));
}

char *pypi_header(struct arena *arena, const char *metadata, const char *name)
{
    for (const char *line = metadata; !ends_headers(line); line = next_line(line)) {
        const char *value = header_value(line, name);
        if (value)
            return rest_of_line(arena, value);
    }
    return NULL;
}

static bool names_a_license(const char *text)
{
    return text && *text && strlen(text) <= LICENSE_NAME_LIMIT && text_is_printable(text) &&
           !text_equal(text, "UNKNOWN") && !strcasestr(text, "copyright") && !strstr(text, "://");
}

char *pypi_license(struct arena *arena, const char *metadata)
{
    char *name = pypi_header(arena, metadata, "License-Expression");
    if (!name)
        name = pypi_header(arena, metadata, "License");
    if (names_a_license(name))
        return name;
    const char *classifier = strstr(metadata, "\nClassifier: License ::");
    if (!classifier)
        return NULL;
    name = text_trim(strrchr(rest_of_line(arena, classifier + 1), ':') + 1);
    return names_a_license(name) ? name : NULL;
}

bool pypi_drop_requirements(const char *metadata, const struct texts *projects, struct buffer *out)
{
    auto_arena struct arena *arena = arena_new();
    const char *line = metadata;
    bool dropped = false;
    for (; !ends_headers(line); line = next_line(line)) {
        const char *value = header_value(line, "Requires-Dist");
        if (value && texts_have(projects, pypi_project(arena, value)))
            dropped = true;
        else
            buffer_add(out, line, (size_t)(next_line(line) - line));
    }
    buffer_add(out, line, strlen(line));
    return dropped;
}

int pypi_entry_point(struct arena *arena, const char *line, struct entry_point *out,
                     struct error *err)
{
    char *rest = arena_copy(arena, line);
    char *name = strsep(&rest, "="), *module = strsep(&rest, ":"), *attribute = strsep(&rest, "[(");
    if (attribute)
        *out = (struct entry_point){ text_trim(name), text_trim(module), text_trim(attribute) };
    if (!attribute || !*out->name || strchr(out->name, '/') || !text_is_word(out->module, "._") ||
        !text_is_word(out->attribute, "._"))
        return error_set(err, "the entry point '%s' is not 'name = module:function'", line);
    return 0;
}

struct texts pypi_command_lines(struct arena *arena, const char *text)
{
    struct texts lines = texts_split(arena, text, "\r\n"), commands = { 0 };
    bool wanted = false;
    LIST_EACH (piece, &lines) {
        const char *line = text_trimmed_copy(arena, piece);
        if (*line == '[')
            wanted = text_equal(line, "[console_scripts]") || text_equal(line, "[gui_scripts]");
        else if (wanted && *line && *line != '#' && *line != ';')
            LIST_ADD(arena, &commands, line);
    }
    return commands;
}

/* Decodes, in place, the entities that can stand in a URL. */
static char *decode_entities(char *text)
{
    char *out = text;
    for (char *at = text; *at;) {
        char *end = at;
        long code = 0;
        if (text_after(at, "&#"))
            code = tolower((unsigned char)at[2]) == 'x' ? strtol(at + 3, &end, 16)
                                                        : strtol(at + 2, &end, 10);
        if (code > 0 && code < 128 && *end == ';') {
            *out++ = (char)code;
            at = end + 1;
        } else {
            *out++ = *at;
            at += text_after(at, "&amp;") ? 5 : 1;
        }
    }
    *out = '\0';
    return text;
}

/* Without a `file_name`, this returns every link. */
static struct texts find_html_links(struct arena *arena, const char *page, const char *file_name)
{
    struct texts links = { 0 };
    for (const char *at = page; *at; at++) {
        if (strncasecmp(at, "href", 4) != 0)
            continue;
        const char *value = at + 4 + strspn(at + 4, " \t\r\n");
        if (*value != '=')
            continue;
        value += 1 + strspn(value + 1, " \t\r\n");
        const char *stop = *value == '"' ? "\"" : *value == '\'' ? "'" : " \t\r\n>";
        value += *value == '"' || *value == '\'';
        size_t length = strcspn(value, stop);
        auto_arena struct arena *scratch = arena_new();
        const char *link = decode_entities(arena_slice(scratch, value, length));
        if (!file_name || text_equal(url_file_name(scratch, link), file_name))
            LIST_ADD(arena, &links, arena_copy(arena, link));
        at = value + length - 1;
    }
    return links;
}

static struct texts find_links(struct arena *arena, struct bytes page, const char *file_name)
{
    auto_arena struct arena *scratch = arena_new();
    auto_error struct error not_json = { 0 };
    struct json *document = NULL;
    if (page.data[strspn(page.data, " \t\r\n")] != '{' ||
        json_parse(scratch, "index", page, &document, &not_json) < 0)
        return find_html_links(arena, page.data, file_name);
    struct texts links = { 0 };
    JSON_EACH (file, json_get(document, "files")) {
        const char *url = json_get_text(file, "url");
        if (url && text_equal(json_get_text(file, "filename"), file_name))
            LIST_ADD(arena, &links, arena_copy(arena, url));
    }
    return links;
}

struct texts pypi_find_links(struct arena *arena, struct bytes page, const char *file_name,
                             const char *sha256)
{
    struct texts all = find_links(arena, page, file_name), same = { 0 };
    LIST_EACH (link, &all) {
        if (sha256 && text_ends(link, sha256))
            LIST_ADD(arena, &same, link);
    }
    return texts_distinct(arena, same.count ? &same : &all);
}

const char *pypi_find_base(struct arena *arena, const char *page)
{
    const char *tag = strcasestr(page, "<base");
    if (!tag || !isspace((unsigned char)tag[strlen("<base")]))
        return NULL;
    struct texts links = find_html_links(arena, arena_slice(arena, tag, strcspn(tag, ">")), NULL);
    return links.count ? links.items[0] : NULL;
}
