#include "base/url_secrets.h"

#include <ctype.h>

#define SPACE " \t\r\n"
#define QUOTES "'\"`<>"
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HOST_BYTES LETTERS DIGITS ".-"
#define MASK "***"

enum {
    HARMLESS_VALUE_BYTES = 3,
    SHORTEST_SECRET_BYTES = 6,
    SHORTEST_SECRET_OF_LETTERS_BYTES = 20
};

/* One URL on its way from a text into `out`. */
struct rewriting {
    struct arena *arena;
    struct buffer *out;
    bool masks;          /* Stars take the place of a secret, which is otherwise left out. */
    struct texts values; /* A part of the path that holds one of these is a secret. */
};

static bool follows(const struct rewriting *rewriting, const char *text)
{
    const struct buffer *out = rewriting->out;
    return out->size >= strlen(text) && text_equal(out->data + out->size - strlen(text), text);
}

/* Tells whether the text starts with a name such as "example.org" or "10.0.0.1:80", and a path. */
static bool starts_with_server(const char *text)
{
    size_t length = strspn(text, HOST_BYTES);
    const char *dot = memrchr(text, '.', length), *end = text + length;
    bool is_named = dot && dot > text && end - dot > 2 && dot + 1 + strspn(dot + 1, LETTERS) == end;
    bool is_numbered = length >= strlen("0.0.0.0") && strspn(text, DIGITS ".") == length;
    if (*end == ':')
        end += 1 + strspn(end + 1, DIGITS);
    return (is_named || is_numbered) && (*end == '/' || *end == '?');
}

/* Returns where the host starts, after any login. People forget to escape a slash or a space in a
 * password, and git's revision follows an "@" too. */
static const char *skip_login(const char *server)
{
    size_t length = strcspn(server, "/" SPACE);
    const char *sign = memrchr(server, '@', length), *host = sign ? sign + 1 : server;
    const char *end = server + length, *colon = memrchr(host, ':', (size_t)(end - host));
    if (*host == '[' || (!colon && memchr(host, '.', (size_t)(end - host))))
        return host;
    for (const char *at = end; *at && !strchr(SPACE, *at); at++) {
        if (*at == '@' && starts_with_server(at + 1) &&
            (at - end < 4 || !text_after(at - 4, ".git")))
            return at + 1;
    }
    const char *after_port = colon ? colon + 1 + strspn(colon + 1, DIGITS) : NULL;
    if (!colon || (after_port > colon + 1 && !isalpha((unsigned char)*after_port)) ||
        isspace((unsigned char)colon[1]))
        return host;
    sign = memchr(end, '@', strcspn(end, "\r\n"));
    return sign ? (const char *)memrchr(sign, '@', strcspn(sign, "/" SPACE)) + 1 : host;
}

static const char *add_login(const struct rewriting *rewriting, const char *server)
{
    const char *host = skip_login(server);
    int user_length = (int)strcspn(server, ":@");
    if (host == server)
        return host;
    if (follows(rewriting, "ssh://")) {
        bool is_masked = rewriting->masks && server + user_length + 1 < host;
        buffer_format(rewriting->out, "%.*s%s@", user_length, server, is_masked ? ":" MASK : "");
    } else if (rewriting->masks) {
        buffer_format(rewriting->out, MASK "@");
    }
    return host;
}

/* Archives sort packages by their first letter, as in /t/tqdm/tqdm-4.0.tar.gz. */
static bool names_the_file(struct arena *arena, const char *folder, const char *rest)
{
    char *pattern = arena_format(arena, "*%s*", folder);
    for (char *at = pattern; (at = strpbrk(at, "-_.[\\"));)
        *at = '?';
    return text_matches(rest, pattern);
}

static bool holds_any(const char *text, const struct texts *values)
{
    LIST_EACH (value, values) {
        if (strstr(text, value))
            return true;
    }
    return false;
}

/* `path` is empty or starts with a slash. */
static void add_path(const struct rewriting *rewriting, const char *path)
{
    while (*path) {
        size_t label = text_after(path, "/t/") && strchr(path + 3, '/') ? strlen("/t/") : 1;
        const char *part = arena_slice(rewriting->arena, path + label, strcspn(path + label, "/"));
        const char *rest = path + label + strlen(part);
        bool is_secret = holds_any(part, &rewriting->values) ||
                         (label > 1 && !names_the_file(rewriting->arena, part, rest));
        if (!is_secret || rewriting->masks)
            buffer_format(rewriting->out, "%.*s%s", (int)label, path, is_secret ? MASK : part);
        path = rest;
    }
}

static bool is_harmless(const struct rewriting *rewriting, const char *parameter)
{
    static const char *const known[] = { "*=true",         "*=false",    "at=*",
                                         "branch=*",       "download",   "egg=*",
                                         "export=*",       "file=*",     "filename=*",
                                         "format=*",       "job=*",      "md5=*",
                                         "name=*",         "ref=*",      "ref_type=*",
                                         "rev=*",          "sha1=*",     "sha[235][0-9][0-9]=*",
                                         "tag=*",          "download=*", "version=*",
                                         "subdirectory=*", NULL };
    const char *equals = strchr(parameter, '='), *value = equals ? equals + 1 : parameter;
    /* Text in base64 ends with "=". */
    if (equals && !equals[strspn(equals, "=")])
        value = parameter;
    return !holds_any(parameter, &rewriting->values) &&
           (strlen(value) <= HARMLESS_VALUE_BYTES || text_matches_any(parameter, known));
}

/* `parameters` is a query or a fragment, with the sign that starts it. */
static void add_parameters(const struct rewriting *rewriting, const char *parameters)
{
    char separator = *parameters;
    while (*parameters) {
        const char *one =
            arena_slice(rewriting->arena, parameters + 1, strcspn(parameters + 1, "&"));
        size_t name_length = strcspn(one, "=");
        parameters += 1 + strlen(one);
        if (is_harmless(rewriting, one))
            buffer_format(rewriting->out, "%c%s", separator, one);
        else if (!rewriting->masks)
            continue;
        else if (one[name_length + strspn(one + name_length, "=")])
            buffer_format(rewriting->out, "%c%.*s=" MASK, separator, (int)name_length, one);
        else
            buffer_format(rewriting->out, "%c" MASK, separator);
        separator = '&';
    }
}

/* Adds what lies between a login and `end`. */
static void add_rest(const struct rewriting *rewriting, const char *host, const char *end)
{
    struct arena *arena = rewriting->arena;
    host = arena_slice(arena, host, (size_t)(end - host));
    const char *path = host + strcspn(host, "/?#"), *query = path + strcspn(path, "?#"),
               *fragment = query + strcspn(query, "#");
    buffer_add(rewriting->out, host, (size_t)(path - host));
    add_path(rewriting, arena_slice(arena, path, (size_t)(query - path)));
    add_parameters(rewriting, arena_slice(arena, query, (size_t)(fragment - query)));
    add_parameters(rewriting, fragment);
}

bool variable_holds_secret(const char *name)
{
    static const char *const patterns[] = { "*TOKEN",       "*PASSWORD",    "*PASSWD",  "*SECRET",
                                            "*_ACCESS_KEY", "*_SECRET_KEY", "*API_KEY", NULL };
    auto_free char *upper = text_format("%s", name);
    for (char *at = upper; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return text_matches_any(upper, patterns);
}

/* A short value, or a plain word, could be anything else too. */
static struct texts list_secret_values(struct arena *arena)
{
    struct texts values = { 0 };
    for (char **variable = environ; *variable; variable++) {
        const char *value = strchr(*variable, '=');
        if (!value ||
            !variable_holds_secret(arena_slice(arena, *variable, (size_t)(value++ - *variable))))
            continue;
        if (strlen(value) >=
            (strpbrk(value, DIGITS) ? SHORTEST_SECRET_BYTES : SHORTEST_SECRET_OF_LETTERS_BYTES))
            LIST_ADD(arena, &values, value);
    }
    return values;
}

/* Returns the host after "USER:PASSWORD@", or NULL. */
static const char *skip_bare_login(const char *word)
{
    const char *colon = word + strspn(word, HOST_BYTES "_%+${}");
    if (colon == word || *colon != ':' || colon[1] == '/' || text_after(word, "file:"))
        return NULL;
    const char *sign = memrchr(colon, '@', strcspn(colon, SPACE));
    if (!sign)
        return NULL;
    /* git's HOST:PATH@REVISION has a slash, and no host after it. */
    size_t host_length = strspn(sign + 1, HOST_BYTES);
    bool is_revision = memchr(colon, '/', (size_t)(sign - colon)) &&
                       (sign[1] == 'v' || !memchr(sign, '.', host_length + 1));
    return is_revision ? NULL : sign + 1;
}

/* Adds the start of a URL at `at`, and returns its host. Returns NULL if there is none. */
static const char *add_start(const struct rewriting *rewriting, const char *at)
{
    int last = rewriting->out->size ? rewriting->out->data[rewriting->out->size - 1] : ' ';
    /* A URL that was taken for a path has lost one of its slashes. */
    if (text_after(at, ":/") && !text_after(at, ":///") &&
        (at[2] == '/' || follows(rewriting, "http") || follows(rewriting, "https"))) {
        size_t length = 1 + strspn(at + 1, "/");
        buffer_add(rewriting->out, at, length);
        return add_login(rewriting, at + length);
    }
    const char *host = strchr(SPACE QUOTES "=([,/@", last) && !follows(rewriting, "git@")
                           ? skip_bare_login(at)
                           : NULL;
    if (host) {
        buffer_format(rewriting->out, MASK "@");
        return host;
    }
    return strchr(SPACE QUOTES "=([,", last) && starts_with_server(at) ? at : NULL;
}

/* In a sentence, a URL may be followed by punctuation, or hold another URL. */
static const char *find_end(const char *host)
{
    const char *end = host + strcspn(host, SPACE QUOTES);
    const char *inner = memmem(host, strcspn(host, "?#" SPACE QUOTES), "://", strlen("://"));
    while (end > host && strchr(":;,.)]", end[-1]))
        end--;
    return inner && inner < end ? inner : end;
}

static const char *mask_value(struct arena *arena, const char *text, const char *value)
{
    auto_buffer struct buffer out = { 0 };
    for (const char *found; (found = strstr(text, value)); text = found + strlen(value))
        buffer_format(&out, "%.*s" MASK, (int)(found - text), text);
    return arena_format(arena, "%s%s", buffer_text(&out), text);
}

char *url_redact(struct arena *arena, const char *text)
{
    auto_arena struct arena *scratch = arena_new();
    auto_buffer struct buffer out = { 0 };
    struct rewriting rewriting = { scratch, &out, .masks = true };
    struct texts values = list_secret_values(scratch);
    LIST_EACH (value, &values)
        text = mask_value(scratch, text, value);
    while (*text) {
        const char *host = add_start(&rewriting, text);
        if (host) {
            text = find_end(host);
            add_rest(&rewriting, host, text);
        } else {
            buffer_add(&out, text++, 1);
        }
    }
    return arena_copy(arena, buffer_text(&out));
}

/* Returns NULL for a path, and for a file's URL. */
static const char *server_of(const char *url)
{
    const char *mark = strstr(url, "://");
    return mark && mark[3] != '/' && !text_matches(url, "*file://*") ? mark + 3 : NULL;
}

bool url_has_login(const char *url)
{
    const char *server = server_of(url);
    return server && skip_login(server) != server;
}

const char *url_without_login(struct arena *arena, const char *url)
{
    const char *server = server_of(url);
    if (!url_has_login(url))
        return url;
    return arena_format(arena, "%.*s%s", (int)(server - url), url, skip_login(server));
}

/* A revision that was appended to git's URL must not be left out with its query. */
static const char *with_revision_in_path(struct arena *arena, const char *host)
{
    size_t path = strcspn(host, "?#@"), end = strcspn(host, "#;" SPACE);
    const char *sign = host[path] == '?' ? memrchr(host, '@', end) : NULL;
    if (!sign)
        return host;
    return arena_format(arena, "%.*s%.*s%.*s%s", (int)path, host, (int)(host + end - sign), sign,
                        (int)(sign - host - (ptrdiff_t)path), host + path, host + end);
}

static const char *remove_secrets(struct arena *arena, const char *url, struct texts values)
{
    auto_buffer struct buffer out = { 0 };
    struct rewriting rewriting = { arena, &out, .values = values };
    const char *server = server_of(url);
    if (!server)
        return url;
    buffer_add(&out, url, (size_t)(server - url));
    const char *host = add_login(&rewriting, server);
    if (text_matches(url, "*git+*://*"))
        host = with_revision_in_path(arena, host);
    const char *marker = strstr(host, "; ");
    while (marker && marker > host && marker[-1] == ' ')
        marker--;
    add_rest(&rewriting, host, marker ? marker : host + strlen(host));
    buffer_format(&out, "%s", marker ? marker : "");
    return text_equal(url, buffer_text(&out)) ? url : arena_copy(arena, buffer_text(&out));
}

const char *url_without_secrets(struct arena *arena, const char *url)
{
    return remove_secrets(arena, url, (struct texts){ 0 });
}

const char *url_without_typed_secrets(struct arena *arena, const char *url)
{
    return remove_secrets(arena, url, list_secret_values(arena));
}
