#include "solve/solver_settings.h"

#include "base/hash.h"

enum {
    CERTIFICATES_LIMIT_BYTES = 16 << 20
};

static void set(const struct solve *solve, struct process *process, const char *name,
                const char *value)
{
    if (value)
        LIST_ADD(solve->arena, &process->environment,
                 arena_format(solve->arena, "%s=%s", name, value));
}

/* Unsets each of the user's variables that starts with `prefix`, unless it matches `kept`. */
static void unset_all(const struct solve *solve, struct process *process, const char *prefix,
                      const char *const *kept)
{
    for (char **variable = environ; *variable; variable++) {
        const char *name = arena_slice(solve->arena, *variable, strcspn(*variable, "="));
        if (text_after(name, prefix) && !text_matches_any(name, kept))
            LIST_ADD(solve->arena, &process->environment, name);
    }
}

/* Each solver takes one file of certificates, and some take no directory. `*path` may become NULL.
 */
static int join_authorities(const struct solve *solve, const struct http_route *route,
                            const char **path, struct error *err)
{
    struct arena *arena = solve->arena;
    auto_arena struct arena *scratch = arena_new();
    auto_buffer struct buffer all = { 0 };
    LIST_EACH (authority, &route->authorities) {
        struct texts names = folder_list_or_empty(scratch, authority);
        buffer_format(&all, "%s\n",
                      file_read_or_empty(scratch, authority, CERTIFICATES_LIMIT_BYTES));
        LIST_EACH (name, &names) {
            if (text_matches(name, "????????.[0-9]*"))
                buffer_format(&all, "%s\n",
                              file_read_or_empty(scratch,
                                                 arena_format(scratch, "%s/%s", authority, name),
                                                 CERTIFICATES_LIMIT_BYTES));
        }
    }
    *path = NULL;
    if (!strstr(buffer_text(&all), "-----BEGIN"))
        return 0;
    /* Another program may be reading the file already. */
    *path = arena_format(arena, "%s/%.12s.pem", solve->scratch, hash_bytes(all.data, all.size).hex);
    return file_exists(*path) ? 0 : file_write(*path, (struct bytes){ all.data, all.size }, err);
}

/* Sets the variables that all three read. Where tfbundle's own settings chose the registry, the
 * proxy is still used, as pip and conda would. */
static int set_route(const struct solve *solve, const struct http_route *route,
                     struct process *process, const char **authorities, struct error *err)
{
    static const char *const proxies[] = { "http_proxy", "https_proxy", "HTTP_PROXY",
                                           "HTTPS_PROXY" };
    static const char *const bundles[] = { "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE",
                                           "CURL_CA_BUNDLE" };
    if (join_authorities(solve, route, authorities, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(proxies); i++)
        set(solve, process, proxies[i], route->proxy);
    for (size_t i = 0; i < COUNT_OF(bundles); i++)
        set(solve, process, bundles[i], *authorities);
    return 0;
}

int solver_settings_for_uv(const struct solve *solve, struct process *process, struct error *err)
{
    static const char *const kept[] = {
        "UV_HTTP_*",          "UV_CONCURRENT_*",  "UV_NATIVE_TLS",
        "UV_SYSTEM_CERTS",    "UV_INSECURE_HOST", "UV_KEYRING_PROVIDER",
        "UV_CREDENTIALS_DIR", "UV_NO_WRAP",       NULL
    };
    const struct registries *registries = &solve->registries;
    struct http_route route = registries_route(solve->arena, registries, &registries->pypi);
    const char *authorities = NULL;
    unset_all(solve, process, "UV_", kept);
    set(solve, process, "UV_NO_CONFIG", "1");
    set(solve, process, "UV_PYTHON_DOWNLOADS", "never");
    set(solve, process, "SSL_CLIENT_CERT", route.client_certificate);
    if (route.unverified_servers.count)
        set(solve, process, "UV_INSECURE_HOST",
            texts_join(solve->arena, &route.unverified_servers, " "));
    return set_route(solve, &route, process, &authorities, err);
}

int solver_settings_for_pip(const struct solve *solve, struct process *process, struct error *err)
{
    static const struct pair passed_on[] = {
        { "proxy", "PIP_PROXY" },
        { "client-cert", "PIP_CLIENT_CERT" },
        { "trusted-host", "PIP_TRUSTED_HOST" },
        { "timeout", "PIP_TIMEOUT" },
        { "default-timeout", "PIP_DEFAULT_TIMEOUT" },
        { "retries", "PIP_RETRIES" },
        { "keyring-provider", "PIP_KEYRING_PROVIDER" },
    };
    const struct registries *registries = &solve->registries;
    struct http_route route = registries_route(solve->arena, registries, &registries->pypi);
    const char *authorities = NULL;
    unset_all(solve, process, "PIP_", NULL);
    set(solve, process, "PIP_CONFIG_FILE", "/dev/null");
    set(solve, process, "PIP_INDEX_URL", registries->pypi.url.value);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        set(solve, process, passed_on[i].value,
            registries_pip_setting(registries, passed_on[i].key));
    if (set_route(solve, &route, process, &authorities, err) < 0)
        return -1;
    set(solve, process, "PIP_CERT", authorities);
    return 0;
}

int solver_settings_for_micromamba(const struct solve *solve, struct process *process,
                                   struct error *err)
{
    static const char name[] = "tfbundle-conda-forge";
    struct arena *arena = solve->arena;
    const struct registries *registries = &solve->registries;
    struct http_route route = registries_route(arena, registries, &registries->conda);
    const char *authorities = NULL, *path = arena_format(arena, "%s/.mambarc", solve->scratch);
    struct json *settings = json_new(arena);
    json_add_text(json_add_array(json_add_object(settings, "custom_multichannels"), name), NULL,
                  registries->conda.url.value);
    if (set_route(solve, &route, process, &authorities, err) < 0 ||
        file_write(path, bytes_of_text(json_print(arena, settings)), err) < 0)
        return -1;
    set(solve, process, "MAMBARC", path);
    /* Unlike tfbundle, micromamba knows the channel's own URL. */
    texts_add_all(arena, &process->argv, "--override-channels", "--channel",
                  registries->conda_is_unknown ? "conda-forge" : name, NULL);
    if (route.unverified_servers.count || authorities)
        texts_add_all(arena, &process->argv, "--ssl-verify",
                      route.unverified_servers.count ? "false" : authorities, NULL);
    return 0;
}

void solver_settings_mention_unused(const struct solve *solve)
{
    static const char *const names[] = { "find-links", "constraint" };
    struct texts found = { 0 };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (registries_pip_setting(&solve->registries, names[i]))
            LIST_ADD(solve->arena, &found, names[i]);
    }
    if (found.count)
        log_line("  A lock must work on any host, so it ignores these settings of pip: %s",
                 texts_join(solve->arena, &found, ", "));
}
