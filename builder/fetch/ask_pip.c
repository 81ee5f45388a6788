/* pip says where PyPI is and how it is reached. Where pip has no index of its own, uv may. */
#include <ctype.h>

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

static const char *run_pip(struct arena *arena, const struct texts *pip, const char *verb,
                           const char *noun)
{
    struct process process = { 0 };
    LIST_EXTEND(arena, &process.argv, pip);
    texts_add_all(arena, &process.argv, verb, noun, NULL);
    /* These would make pip print nothing, or refuse to run. */
    texts_add_all(arena, &process.environment, "PIP_QUIET=0", "PIP_REQUIRE_VIRTUALENV=0", NULL);
    return asking_run(arena, &process);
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
    struct texts lines = texts_split(arena, run_pip(arena, pip, "config", "list"), "\n");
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

/* Only pip's help shows the index that it uses by default. */
static const char *default_index(struct arena *arena, const struct texts *pip)
{
    const char *at = strstr(run_pip(arena, pip, "download", "--help"), "--index-url <");
    at = at ? strstr(at, "(default ") : NULL;
    return at ? arena_slice(arena, at + strlen("(default "),
                            strcspn(at + strlen("(default "), ") \n"))
              : NULL;
}

static const char *quoted_after(struct arena *arena, const char *text, const char *label)
{
    const char *at = strstr(text, label);
    return at ? arena_slice(arena, at + strlen(label), strcspn(at + strlen(label), "\"")) : NULL;
}

/* uv takes the login for an index called "my-site" from UV_INDEX_MY_SITE_USERNAME and _PASSWORD. */
static const char *with_uv_login(struct arena *arena, const char *url, const char *name)
{
    char *stem = arena_format(arena, "UV_INDEX_%s_", name ? name : "");
    for (char *at = stem; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
    const char *user = getenv(arena_format(arena, "%sUSERNAME", stem)),
               *password = getenv(arena_format(arena, "%sPASSWORD", stem));
    return user || password ? url_with_login(arena, url, user, password) : url;
}

/* uv shows its settings only in Rust's debugging form. It runs in / so as to read no project's. */
static const char *uvs_index(struct arena *arena)
{
    struct process process = { .folder = "/" };
    struct texts files = { 0 };
    texts_add_all(arena, &process.argv, "uv", "pip", "compile", "-", "--show-settings", NULL);
    struct texts words = texts_split(arena, asking_run(arena, &process), " \n");
    const char *settings = texts_join(arena, &words, "");
    texts_add_all(arena, &files, asking_expand(arena, "$UV_CONFIG_FILE"),
                  asking_expand(arena, "$XDG_CONFIG_HOME/uv/uv.toml"),
                  asking_expand(arena, "~/.config/uv/uv.toml"), "/etc/xdg/uv/uv.toml",
                  "/etc/uv/uv.toml", NULL);
    for (const char *at = settings, *end;
         (at = strstr(at, "Index{name:")) && (end = strstr(at, ",default:")); at = end) {
        const char *index = arena_slice(arena, at, (size_t)(end - at)),
                   *url = quoted_after(arena, index, "given:Some(\"");
        if (url && text_after(end, ",default:true"))
            return with_uv_login(arena, asking_unmask(arena, url, &files),
                                 quoted_after(arena, index, "IndexName(\""));
    }
    return NULL;
}

static void ask(struct arena *arena, struct registries *registries, const struct texts *pip,
                const char *origin)
{
    struct registry *pypi = &registries->pypi;
    if (pip->count)
        registries->pip_settings = read_settings(arena, pip);
    const char *ca = registries_pip_setting(registries, "cert"),
               *hosts = registries_pip_setting(registries, "trusted-host"),
               *client = registries_pip_setting(registries, "client-cert");
    pypi->route_origin = origin;
    pypi->route = (struct http_route){
        .proxy = asking_proxy(arena, registries_pip_setting(registries, "proxy")),
        .proxy_is_optional = pypi->url.value != NULL,
        .client_certificate = client ? asking_expand(arena, client) : NULL,
        .unverified_servers = texts_split(arena, hosts ? hosts : "", " "),
    };
    LIST_ADD(arena, &pypi->route.authorities, ca ? asking_expand(arena, ca) : NULL);
    asking_offer_url(arena, &pypi->url, registries_pip_setting(registries, "index-url"), origin);
    asking_offer_url(arena, &pypi->url, registries_pip_setting(registries, "pypi-url"), origin);
    if (!pypi->url.value)
        asking_offer_url(arena, &pypi->url, uvs_index(arena), "reported by uv");
    if (!pypi->url.value && pip->count)
        asking_offer_url(arena, &pypi->url, default_index(arena, pip), origin);
}

void registries_ask_pip(struct arena *arena, struct registries *registries)
{
    if (registries->pypi.was_asked)
        return;
    struct texts pip = registries_pip_command(arena);
    ask(arena, registries, &pip, "reported by pip");
    registries->pypi.was_asked = true;
    registries->has_no_pip = pip.count == 0;
}

void registries_ask_bundled_pip(struct arena *arena, struct registries *registries,
                                const char *python)
{
    struct texts pip = { 0 };
    texts_add_all(arena, &pip, python, "-m", "pip", NULL);
    if (registries->has_no_pip || !registries->pypi.url.value)
        ask(arena, registries, &pip, "reported by the bundle's own pip");
}
