#include "packaging/placeholder.h"

#include "common/prefix.h"
#include "formats/json.h"

enum {
    WINDOW_BYTES = 1 << 20
};

static void add(struct arena *arena, struct placeholders *list, const char *path, const char *text,
                const char *mode)
{
    LIST_ADD(arena, list,
             ARENA_NEW(arena, struct placeholder, path, text, text_equal(mode, "binary")));
}

int placeholder_parse_paths(struct arena *arena, struct bytes json, struct placeholders *out,
                            struct error *err)
{
    struct json *document = NULL;
    if (json_parse(arena, "info/paths.json", json, &document, err) < 0)
        return -1;
    JSON_EACH (entry, json_get(document, "paths")) {
        const char *path = json_get_text(entry, "_path");
        const char *text = json_get_text(entry, "prefix_placeholder");
        if (path && text && *text)
            add(arena, out, path, text, json_get_text(entry, "file_mode"));
    }
    return 0;
}

static char *take_word(char **rest)
{
    if (!*rest)
        return NULL;
    *rest += strspn(*rest, " \t");
    bool quoted = **rest == '"';
    *rest += quoted;
    return strsep(rest, quoted ? "\"" : " \t");
}

struct placeholders placeholder_parse_has_prefix(struct arena *arena, const char *text)
{
    struct texts lines = texts_split(arena, text, "\r\n");
    struct placeholders found = { 0 };
    LIST_EACH (line, &lines) {
        char *rest = arena_copy(arena, line);
        const char *first = take_word(&rest), *mode = take_word(&rest);
        if (rest && *first && (text_equal(mode, "text") || text_equal(mode, "binary")))
            add(arena, &found, strchr(rest, '"') ? take_word(&rest) : text_trim(rest), first, mode);
        else
            add(arena, &found, *line == '"' ? first : line, "/opt/anaconda1anaconda2anaconda3",
                "text");
    }
    return found;
}

/* Running must write nothing into a bundle, so these directories go where nobody can make them. */
static bool is_for_state(struct bytes rest)
{
    static const char *const folders[] = { "/var/cache", "/var/log", "/var/run", "/var/tmp" };
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        found |= rest.size >= strlen(folders[i]) &&
                 memcmp(rest.data, folders[i], strlen(folders[i])) == 0;
    return found;
}

void placeholder_replace_text(struct bytes content, const char *placeholder, const char *prefix,
                              struct buffer *out)
{
    size_t length = strlen(placeholder);
    for (const char *hit;
         content.size && (hit = memmem(content.data, content.size, placeholder, length));) {
        size_t before = (size_t)(hit - content.data);
        buffer_add(out, content.data, before);
        content = (struct bytes){ hit + length, content.size - before - length };
        buffer_format(out, "%s",
                      text_equal(prefix, PREFIX_PATH) && is_for_state(content) ? "/dev/null"
                                                                               : prefix);
    }
    buffer_add(out, content.data, content.size);
}

int placeholder_replace_binary(int fd, const char *placeholder, const char *prefix,
                               struct error *err)
{
    size_t length = strlen(placeholder);
    if (length < strlen(prefix) || length > WINDOW_BYTES / 2)
        return error_set(err, "its prefix placeholder has the unusable length %zu", length);
    auto_free char *window = memory_check(malloc(WINDOW_BYTES));
    for (off_t offset = 0;;) {
        ssize_t got = pread(fd, window, WINDOW_BYTES, offset);
        if (got < 0)
            return error_errno(err, "cannot read");
        char *hit = memmem(window, (size_t)got, placeholder, length);
        if (!hit && got < WINDOW_BYTES)
            return 0;
        if (hit != window) {
            offset += hit ? hit - window : WINDOW_BYTES - (off_t)length;
            continue;
        }
        size_t size = strnlen(window, (size_t)got);
        auto_buffer struct buffer string = { 0 };
        placeholder_replace_text((struct bytes){ window, size }, placeholder, prefix, &string);
        memset(window, 0, size);
        memcpy(window, buffer_text(&string), string.size);
        if (pwrite(fd, window, size, offset) != (ssize_t)size)
            return error_errno(err, "cannot write");
        offset += (off_t)size;
    }
}
