#include "fetch/asking.h"

enum {
    ASK_SECONDS = 60
};

#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

const char *asking_run(struct arena *arena, struct process *process)
{
    process->limit_seconds = ASK_SECONDS;
    LIST_ADD(arena, &process->environment, "PYTHONDONTWRITEBYTECODE=1");
    return process_run(arena, process, IGNORE_ERROR) < 0 ? "" : process->output;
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
