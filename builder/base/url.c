#include "base/url.h"

#include <curl/curl.h>

static const char *url_part(struct arena *arena, CURLU *url, CURLUPart part)
{
    char *text = NULL;
    if (curl_url_get(url, part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0) != 0)
        return NULL;
    return arena_adopt(arena, text, curl_free);
}

static void release_url(void *url)
{
    curl_url_cleanup(url);
}

static char *escape(struct arena *arena, const char *text, const char *special)
{
    auto_buffer struct buffer out = { 0 };
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at <= ' ' || *at > '~' || strchr(special, *at))
            buffer_format(&out, "%%%02X", *at);
        else
            buffer_add(&out, at, 1);
    }
    return arena_copy(arena, buffer_text(&out));
}

/* As for pip, a login ends at the last "@", so a user name may be an e-mail address. */
char *url_escape_loosely(struct arena *arena, const char *url)
{
    const char *mark = strstr(url, "://");
    if (!mark)
        return escape(arena, url, "");
    const char *login = mark + 3, *path = login + strcspn(login, "/"),
               *sign = memrchr(login, '@', strcspn(login, "/?#")), *host = sign ? sign : login;
    return arena_format(arena, "%.*s%s%.*s%s", (int)(login - url), url,
                        escape(arena, arena_slice(arena, login, (size_t)(host - login)), "@"),
                        (int)(path - host), host, escape(arena, path, ""));
}

char *url_of_path(struct arena *arena, const char *path)
{
    return arena_format(arena, "file://%s", escape(arena, path, "%#?"));
}

/* Returns NULL for a bad URL. */
static CURLU *parse(struct arena *arena, const char *text)
{
    CURLU *url = arena_adopt(arena, curl_url(), release_url);
    return curl_url_set(url, CURLUPART_URL, text, 0) == 0 ? url : NULL;
}

const char *url_server(struct arena *arena, const char *url)
{
    CURLU *parsed = parse(arena, url);
    const char *host = parsed ? url_part(arena, parsed, CURLUPART_HOST) : NULL,
               *port = host ? url_part(arena, parsed, CURLUPART_PORT) : NULL;
    return port ? arena_format(arena, "%s:%s", host, port) : "";
}

const char *url_with_login(struct arena *arena, const char *url, const char *user,
                           const char *password)
{
    CURLU *parsed = parse(arena, url);
    if (!parsed || (user && curl_url_set(parsed, CURLUPART_USER, user, CURLU_URLENCODE) != 0) ||
        (password && curl_url_set(parsed, CURLUPART_PASSWORD, password, CURLU_URLENCODE) != 0))
        return url;
    const char *result = url_part(arena, parsed, CURLUPART_URL);
    return result ? result : url;
}

char *url_resolve(struct arena *arena, const char *base, const char *link, const char *trusted)
{
    static const CURLUPart server[] = { CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT };
    CURLU *url = parse(arena, base), *home = parse(arena, trusted);
    if (!url || !home || curl_url_set(url, CURLUPART_URL, url_escape_loosely(arena, link), 0) != 0)
        return NULL;
    bool same_server = true;
    for (size_t i = 0; i < COUNT_OF(server); i++)
        same_server &=
            text_equal(url_part(arena, url, server[i]), url_part(arena, home, server[i]));
    if (!url_has_login(link)) {
        curl_url_set(url, CURLUPART_USER,
                     same_server ? url_part(arena, home, CURLUPART_USER) : NULL, 0);
        curl_url_set(url, CURLUPART_PASSWORD,
                     same_server ? url_part(arena, home, CURLUPART_PASSWORD) : NULL, 0);
    }
    curl_url_set(url, CURLUPART_FRAGMENT, NULL, 0);
    const char *result = url_part(arena, url, CURLUPART_URL);
    if (!result || !url_is_supported(result) ||
        (text_after(result, "file:") && !text_after(base, "file:")))
        return NULL;
    return arena_copy(arena, result);
}

char *url_file_name(struct arena *arena, const char *url)
{
    const char *name = path_base(arena_slice(arena, url, strcspn(url, "?#")));
    return arena_adopt(arena, curl_easy_unescape(NULL, name, 0, NULL), curl_free);
}

bool url_is_supported(const char *url)
{
    return text_after(url, "https://") || text_after(url, "http://") || text_after(url, "file:///");
}
