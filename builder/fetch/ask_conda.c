/* conda's settings say where conda-forge is and how it is reached. */
#include "base/hash.h"
#include "fetch/asking.h"
#include "fetch/conda_settings.h"

#define CHANNEL "conda-forge"

/* mamba prints a URL as text, and conda as an object of its parts. With `name`, this returns
 * the URL of that channel below it. */
static const char *address_of(struct arena *arena, const struct json *value, const char *name)
{
    const char *scheme = json_get_text(value, "scheme"),
               *location = json_get_text(value, "location"), *login = json_get_text(value, "auth"),
               *token = json_get_text(value, "token"), *own_name = json_get_text(value, "name");
    struct registry_setting base = { 0 };
    asking_offer_url(arena, &base,
                     scheme && location
                         ? arena_format(arena, "%s://%s%s%s%s%s", scheme, login ? login : "",
                                        login ? "@" : "", location, token ? "/t/" : "",
                                        token ? token : "")
                         : json_text(value),
                     NULL);
    if (!base.value || !url_is_supported(base.value))
        return NULL;
    if (own_name && *own_name && !text_equal(own_name, name))
        base.value = arena_format(arena, "%s/%s", base.value, own_name);
    return name ? arena_format(arena, "%s/%s", base.value, name) : base.value;
}

/* Sites call their mirrors "conda-forge-remote" and the like. Returns the first such entry. */
static const char *mirror_among(struct arena *arena, const struct json *channels,
                                const struct json *alias)
{
    JSON_EACH (channel, channels) {
        const char *url = address_of(arena, channel, NULL), *name = json_text(channel);
        if (!url && name && !text_equal(name, CHANNEL))
            url = address_of(arena, alias, name);
        if (url && strstr(path_base(url), CHANNEL))
            return url;
    }
    return NULL;
}

static const char *channel_in(struct arena *arena, const struct json *settings)
{
    const struct json *alias = json_get(settings, "channel_alias");
    const char *choices[] = {
        address_of(arena, json_first(json_get(json_get(settings, "custom_multichannels"), CHANNEL)),
                   NULL),
        address_of(arena, json_first(json_get(json_get(settings, "mirrored_channels"), CHANNEL)),
                   NULL),
        address_of(arena, json_get(json_get(settings, "custom_channels"), CHANNEL), CHANNEL),
        mirror_among(arena, json_get(settings, "channels"), alias),
        mirror_among(arena, json_get(settings, "default_channels"), alias),
        address_of(arena, alias, CHANNEL),
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (choices[i])
            return choices[i];
    }
    return NULL;
}

/* A key of proxy_servers is "SCHEME://HOST", a scheme, or "all". */
static const char *proxy_for(struct arena *arena, const struct json *proxies, const char *url)
{
    const char *scheme = arena_slice(arena, url, strcspn(url, ":")),
               *server = url_server(arena, url);
    const char *keys[] = { arena_format(arena, "%s://%.*s", scheme,
                                        (int)(*server ? strrchr(server, ':') - server : 0), server),
                           scheme, "all" };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (json_get_text(proxies, keys[i]))
            return asking_proxy(arena, json_get_text(proxies, keys[i]));
    }
    return NULL;
}

static void take_route(struct arena *arena, struct registry *conda, const struct json *settings,
                       const char *origin)
{
    static const char *const off[] = { "[Ff]alse", "FALSE", "<false>", "[Nn]o", "off", "0", NULL };
    const struct json *verify = json_get(settings, "ssl_verify");
    const char *text = json_text(verify);
    struct http_route *route = &conda->route;
    if (!conda->route_origin)
        conda->route_origin = origin;
    if (text ? text_matches_any(text, off)
             : json_type(verify) == JSON_BOOL && !json_is_true(verify))
        LIST_ADD(arena, &route->unverified_servers, "*");
    else if (text && strchr(text, '/'))
        LIST_ADD(arena, &route->authorities, asking_expand(arena, text));
    if (!route->proxy)
        route->proxy = proxy_for(arena, json_get(settings, "proxy_servers"), conda->url.value);
    if (!route->client_certificate) {
        route->client_certificate = json_get_text(settings, "client_ssl_cert");
        route->client_key = json_get_text(settings, "client_ssl_cert_key");
    }
}

/* `micromamba auth login` keeps a login for each server, or for a path on one. It prints none. */
static void take_stored_login(struct arena *arena, struct registry *conda)
{
    struct json *logins = NULL;
    const char *url = conda->url.value, *address = strstr(url, "://") + 3;
    if (url_has_login(url) ||
        json_read_file(arena, asking_expand(arena, "~/.mamba/auth/authentication.json"), 1 << 20,
                       &logins, IGNORE_ERROR) < 0)
        return;
    const struct json *best = NULL;
    JSON_EACH (login, logins) {
        if (json_key(login) && path_is_within(address, json_key(login)) &&
            (!best || strlen(json_key(login)) > strlen(json_key(best))))
            best = login;
    }
    const char *type = json_get_text(best, "type"), *token = json_get_text(best, "token"),
               *password = json_get_text(best, "password");
    if (password)
        conda->url.value = url_with_login(arena, url, json_get_text(best, "user"),
                                          hash_decode_base64(arena, password));
    else if (text_equal(type, "BearerToken"))
        conda->route.bearer_token = token;
    else if (token && !strstr(address, "/t/"))
        conda->url.value =
            arena_format(arena, "%.*s/t/%s%s", (int)(address + strcspn(address, "/") - url), url,
                         token, address + strcspn(address, "/"));
}

/* A shell function often stands for these, and then a variable names the program. */
static const struct tool {
    const char *name, *variable;
    bool is_conda;
} tools[] = { { "micromamba", "MAMBA_EXE", false },
              { "mamba", NULL, false },
              { "conda", "CONDA_EXE", true } };

static const char *program_of(struct arena *arena, const struct tool *tool)
{
    const char *program = process_find(arena, tool->name);
    return program || !tool->variable ? program : text_from_environment(tool->variable);
}

void registries_ask_conda(struct arena *arena, struct registries *registries)
{
    struct registry *conda = &registries->conda;
    struct {
        const struct json *settings;
        const char *origin;
    } answers[COUNT_OF(tools) + 1];
    size_t count = 0;
    if (conda->was_asked)
        return;
    conda->was_asked = true;
    conda->route.proxy_is_optional = conda->url.value != NULL;
    /* conda takes a second to start, so it is asked only if the others know no channel. */
    for (const struct tool *tool = tools;
         tool < tools + COUNT_OF(tools) && !(count && conda->url.value); tool++) {
        const char *program = program_of(arena, tool);
        answers[count].settings =
            program ? conda_settings_ask(arena, program, tool->is_conda, false) : NULL;
        answers[count].origin = arena_format(arena, "reported by %s", tool->name);
        asking_offer_url(arena, &conda->url, channel_in(arena, answers[count].settings),
                         answers[count].origin);
        count += answers[count].settings != NULL;
    }
    if (count == 0) {
        answers[0].settings = conda_settings_read(arena);
        answers[count++].origin = "your .condarc";
        asking_offer_url(arena, &conda->url, channel_in(arena, answers[0].settings),
                         answers[0].origin);
    }
    for (const struct tool *tool = tools; !tool->is_conda && !conda->url.value; tool++) {
        const char *program = program_of(arena, tool);
        if (program)
            asking_offer_url(arena, &conda->url,
                             channel_in(arena, conda_settings_ask(arena, program, false, true)),
                             arena_format(arena, "reported by %s", tool->name));
    }
    registries->conda_is_unknown = !conda->url.value;
    asking_offer_url(arena, &conda->url, "https://prefix.dev/conda-forge",
                     "conda-forge's public mirror");
    for (size_t i = 0; i < count; i++)
        take_route(arena, conda, answers[i].settings, answers[i].origin);
    take_stored_login(arena, conda);
}
