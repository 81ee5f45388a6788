#include "fetch/asking.h"

enum {
    ASK_SECONDS = 60,
    SETTINGS_LIMIT_BYTES = 1 << 20
};

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define CONDAS_MASK "<TOKEN>"

const char *asking_run(struct arena *arena, struct process *process)
{
    auto_error struct error ignored = { 0 };
    process->limit_seconds = ASK_SECONDS;
    texts_add_all(arena, &process->environment, "COLUMNS=2000", "PYTHONDONTWRITEBYTECODE=1", NULL);
    return process_run(arena, process, &ignored) < 0 ? "" : process->output;
}

void asking_offer_url(struct arena *arena, struct registry_setting *setting, const char *url,
                      const char *origin)
{
    size_t length = url ? strlen(url) : 0;
    while (length > 0 && url[length - 1] == '/')
        length--;
    if (setting->value || length == 0)
        return;
    url = arena_slice(arena, url, length);
    *setting = (struct registry_setting){ *url == '/' ? url_of_path(arena, url)
                                                      : url_escape_loosely(arena, url),
                                          origin };
}

const char *asking_proxy(struct arena *arena, const char *proxy)
{
    if (!proxy || !*proxy)
        return NULL;
    if (!strstr(proxy, "://"))
        proxy = arena_format(arena, "http://%s", proxy);
    return url_escape_loosely(arena, proxy);
}

const char *asking_expand(struct arena *arena, const char *text)
{
    auto_buffer struct buffer out = { 0 };
    if (text_after(text, "~/"))
        text = arena_format(arena, "${HOME}%s", text + 1);
    while (*text) {
        size_t braces = text_after(text, "${") != NULL,
               length = *text == '$' ? strspn(text + 1 + braces, NAME_BYTES) : 0;
        const char *value = length ? getenv(arena_slice(arena, text + 1 + braces, length)) : NULL;
        if (value && (!braces || text[2 + length] == '}')) {
            buffer_format(&out, "%s", value);
            text += 1 + length + 2 * braces;
        } else {
            buffer_add(&out, text++, 1);
        }
    }
    return arena_copy(arena, buffer_text(&out));
}

bool asking_is_masked(const char *url)
{
    return url && (strstr(url, "****") || strstr(url, CONDAS_MASK));
}

/* The stars make a pattern as they are. A tool may also have dropped a final slash. */
static const char *pattern_of(struct arena *arena, const char *url)
{
    char *pattern = arena_copy(arena, url), *token = strstr(pattern, CONDAS_MASK);
    for (char *at = pattern; (at = strpbrk(at, "[]\\"));)
        *at = '?';
    if (token)
        memset(token, '*', strlen(CONDAS_MASK));
    return pattern;
}

const char *asking_unmask(struct arena *arena, const char *url, const struct texts *files)
{
    if (!asking_is_masked(url))
        return url;
    const char *pattern = pattern_of(arena, url);
    struct texts places = { 0 };
    for (char **variable = environ; *variable; variable++)
        LIST_ADD(arena, &places,
                 *variable + strcspn(*variable, "=") + (strchr(*variable, '=') != NULL));
    LIST_EACH (file, files)
        LIST_ADD(arena, &places, file_read_or_empty(arena, file, SETTINGS_LIMIT_BYTES));
    LIST_EACH (place, &places) {
        struct texts lines = texts_split(arena, place, "\r\n");
        LIST_EACH (line, &lines) {
            struct texts words =
                texts_split(arena, line[strspn(line, " \t")] == '#' ? "" : line, " \t\"',[]");
            LIST_EACH (word, &words) {
                word = asking_expand(arena, word);
                if (text_matches(word, pattern) ||
                    text_matches(word, arena_format(arena, "%s/", pattern)))
                    return word;
            }
        }
    }
    return url;
}
