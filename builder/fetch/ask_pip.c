/* pip says where PyPI is and how it is reached. Where pip has no index of its own, uv may. */
#include <ctype.h>

#include "base/url.h"
#include "fetch/asking.h"

struct texts registries_pip_command(struct arena *arena)
{
    struct texts command = { 0 };
    const char *pip = process_find(arena, "pip3");
    if (!pip)
        pip = process_find(arena, "pip");
    struct process module = { 0 };
    texts_add_all(arena, &module.argv, "python3", "-m", "pip", "--version", NULL);
    if (pip)
        LIST_ADD(arena, &command, pip);
    else if (*asking_run(arena, &module))
        texts_add_all(arena, &command, "python3", "-m", "pip", NULL);
    return command;
}

/* pip prints each value as a Python string. */
static const char *unquote(struct arena *arena, const char *quoted)
{
    auto_buffer struct buffer value = { 0 };
    for (const char *at = quoted + (*quoted != '\0'); at[0] && at[1]; at++) {
        bool is_escape = *at == '\\';
        at += is_escape;
        buffer_add(&value, is_escape && strchr("nrt", *at) ? " " : at, 1);
    }
    return text_trimmed_copy(arena, buffer_text(&value));
}

/* Each line reads SECTION.NAME='VALUE'. The first setting of a name wins. */
static struct pairs read_settings(struct arena *arena, const struct texts *pip)
{
    static const char *const sections[] = { ":env:.", "download.", "install.", "global." };
    struct process process = { 0 };
    LIST_EXTEND(arena, &process.argv, pip);
    texts_add_all(arena, &process.argv, "config", "list", NULL);
    /* These would make pip print nothing, or refuse to run. */
    texts_add_all(arena, &process.environment, "PIP_QUIET=0", "PIP_REQUIRE_VIRTUALENV=0", NULL);
    struct texts lines = texts_split(arena, asking_run(arena, &process), "\n");
    struct pairs settings = { 0 };
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        LIST_EACH (line, &lines) {
            const char *name = text_after(line, sections[i]),
                       *equals = name ? strchr(name, '=') : NULL;
            const char *value = equals ? unquote(arena, equals + 1) : "";
            if (*value)
                LIST_ADD(arena, &settings,
                         ARENA_NEW(arena, struct pair,
                                   arena_slice(arena, name, (size_t)(equals - name)), value));
        }
    }
    return settings;
}

const char *registries_pip_setting(const struct registries *registries, const char *name)
{
    LIST_EACH (setting, &registries->pip_settings) {
        if (text_equal(setting->key, name))
            return setting->value;
    }
    return NULL;
}

/* Returns the index that is built into this Python's pip, or NULL. */
static const char *default_index(struct arena *arena, const char *python)
{
    struct process process = { .folder = "/" };
    texts_add_all(arena, &process.argv, python, "-c",
                  "from pip._internal.models.index import PyPI; print(PyPI.simple_url)", NULL);
    const char *url = text_trimmed_copy(arena, asking_run(arena, &process));
    return url_is_supported(url) ? url : NULL;
}

/* Returns the name that uv's settings give to the index at `url`, or NULL. */
static const char *uv_index_name(struct arena *arena, const char *url)
{
    static const char *const files[] = { "$UV_CONFIG_FILE", "$XDG_CONFIG_HOME/uv/uv.toml",
                                         "~/.config/uv/uv.toml", "/etc/xdg/uv/uv.toml",
                                         "/etc/uv/uv.toml" };
    const char *variable = getenv("UV_DEFAULT_INDEX");
    if (variable && text_ends(variable, arena_format(arena, "=%s", url)))
        return arena_slice(arena, variable, strcspn(variable, "="));
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct texts tables = texts_split(
            arena, file_read_or_empty(arena, asking_expand(arena, files[i]), 1 << 20), "[{");
        LIST_EACH (table, &tables) {
            struct texts lines = texts_split(arena, table, "\n,");
            char name[128] = "", own_url[1024] = "";
            LIST_EACH (line, &lines) {
                sscanf(line, " name = %*[\"']%127[^\"']", name);
                sscanf(line, " url = %*[\"']%1023[^\"']", own_url);
            }
            if (*name && text_equal(own_url, url))
                return arena_copy(arena, name);
        }
    }
    return NULL;
}

/* uv takes the login for an index called "my-site" from UV_INDEX_MY_SITE_USERNAME and _PASSWORD. */
static const char *with_uv_login(struct arena *arena, const char *url)
{
    const char *name = uv_index_name(arena, url);
    if (!name)
        return url;
    char *stem = arena_format(arena, "UV_INDEX_%s_", name);
    for (char *at = stem; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
    const char *user = getenv(arena_format(arena, "%sUSERNAME", stem)),
               *password = getenv(arena_format(arena, "%sPASSWORD", stem));
    return user || password ? url_with_login(arena, url, user, password) : url;
}

/* uv compiles an empty list, and prints its index above it. In / it reads no project's settings. */
static const char *uvs_index(struct arena *arena)
{
    struct process process = { .folder = "/" };
    texts_add_all(arena, &process.argv, "uv", "pip", "compile", "-", "--emit-index-url",
                  "--no-header", "--offline", "--no-cache", "--no-python-downloads",
                  "--color=never", NULL);
    const char *url = text_after(asking_run(arena, &process), "--index-url ");
    return url ? with_uv_login(arena, arena_slice(arena, url, strcspn(url, "\n"))) : NULL;
}

/* A lock names such an index without its login, which pip's setting then supplies. */
static void read_extra_indexes(struct arena *arena, struct registries *registries)
{
    const char *setting = registries_pip_setting(registries, "extra-index-url");
    struct texts urls = texts_split(arena, setting ? setting : "", " ");
    LIST_EACH (url, &urls) {
        if (*url == '/')
            url = url_of_path(arena, url);
        const char *stored = url_without_secrets(arena, url);
        if (url_is_supported(url))
            LIST_ADD(arena, &registries->extra_indexes, stored);
        if (stored != url)
            LIST_ADD(arena, &registries->mirrors, ARENA_NEW(arena, struct pair, stored, url));
    }
}

static void ask(struct arena *arena, struct registries *registries, const struct texts *pip,
                const char *python, const char *origin)
{
    struct registry *pypi = &registries->pypi;
    if (pip->count)
        registries->pip_settings = read_settings(arena, pip);
    const char *ca = registries_pip_setting(registries, "cert"),
               *hosts = registries_pip_setting(registries, "trusted-host"),
               *client = registries_pip_setting(registries, "client-cert");
    read_extra_indexes(arena, registries);
    pypi->route_origin = origin;
    pypi->route = (struct http_route){
        .proxy = asking_proxy(arena, registries_pip_setting(registries, "proxy")),
        .proxy_is_optional = pypi->url.value != NULL,
        .client_certificate = client ? asking_expand(arena, client) : NULL,
        .unverified_servers = texts_split(arena, hosts ? hosts : "", " "),
    };
    if (ca)
        LIST_ADD(arena, &pypi->route.authorities, asking_expand(arena, ca));
    asking_offer_url(arena, &pypi->url, registries_pip_setting(registries, "index-url"), origin);
    asking_offer_url(arena, &pypi->url, registries_pip_setting(registries, "pypi-url"), origin);
    if (!pypi->url.value)
        asking_offer_url(arena, &pypi->url, uvs_index(arena), "reported by uv");
    if (!pypi->url.value)
        asking_offer_url(arena, &pypi->url, default_index(arena, python), origin);
}

void registries_ask_pip(struct arena *arena, struct registries *registries)
{
    if (registries->pypi.was_asked)
        return;
    struct texts pip = registries_pip_command(arena);
    ask(arena, registries, &pip, "python3", "reported by pip");
    registries->pypi.was_asked = true;
    registries->has_no_pip = pip.count == 0;
}

void registries_ask_bundled_pip(struct arena *arena, struct registries *registries,
                                const char *python)
{
    struct texts pip = { 0 };
    texts_add_all(arena, &pip, python, "-m", "pip", NULL);
    if (registries->has_no_pip || !registries->pypi.url.value)
        ask(arena, registries, &pip, python, "reported by the bundle's own pip");
}

static bool is_same_index(struct arena *arena, const char *url, const char *other)
{
    const char *rest =
        other ? text_after(url_without_secrets(arena, url), url_without_secrets(arena, other))
              : NULL;
    return rest && !rest[strspn(rest, "/")];
}

bool registries_is_pypi(struct arena *arena, struct registries *registries, const char *url)
{
    if (!registries->pypi.url.value)
        registries_ask_pip(arena, registries);
    if (is_same_index(arena, registries_mirror(arena, registries, url), registries->pypi.url.value))
        return true;
    if (!text_matches(url, "https://*/simple*"))
        return false;
    if (!registries->pips_default)
        registries->pips_default = default_index(arena, "python3");
    return is_same_index(arena, url, registries->pips_default);
}
