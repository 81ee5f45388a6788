#include "fetch/registries.h"

#include "base/http.h"
#include "base/process.h"
#include "formats/schema.h"

enum {
    ASK_SECONDS = 60,
    CONFIG_LIMIT_BYTES = 1 << 20
};

static const struct schema_key config_keys[] = {
    { "pypi_url", SCHEMA_TEXT, false, url_is_supported, "an https://, http:// or file:/// address",
      NULL },
    { "conda_url", SCHEMA_TEXT, false, url_is_supported, "an https://, http:// or file:/// address",
      NULL },
    { .name = "ca_file", .type = SCHEMA_TEXT },
    { 0 },
};

static const char *find_config(struct arena *arena)
{
    const char *xdg = text_from_environment("XDG_CONFIG_HOME"),
               *home = text_from_environment("HOME");
    if (xdg)
        return arena_format(arena, "%s/tfbundle/config.json", xdg);
    return home ? arena_format(arena, "%s/.config/tfbundle/config.json", home) : NULL;
}

static void offer(struct registry_setting *setting, const char *value, const char *origin)
{
    if (!setting->value && value)
        *setting = (struct registry_setting){ value, origin };
}

static const char *as_base(struct arena *arena, const char *url)
{
    size_t length = url ? strlen(url) : 0;
    while (length > 0 && url[length - 1] == '/')
        length--;
    return length ? arena_format(arena, "%s%.*s", *url == '/' ? "file://" : "", (int)length, url)
                  : NULL;
}

static int load_url(struct arena *arena, struct registry_setting *setting, const char *variable,
                    const char *configured, const char *config_path, struct error *err)
{
    offer(setting, as_base(arena, text_from_environment(variable)), variable);
    offer(setting, as_base(arena, configured), config_path);
    if (setting->value && !url_is_supported(setting->value))
        return error_set(err, "%s must be an https://, http:// or file:/// address", variable);
    return 0;
}

int registries_load(struct arena *arena, struct registries *registries, struct error *err)
{
    static const char *const ca_variables[] = { "CURL_CA_BUNDLE", "SSL_CERT_FILE",
                                                "REQUESTS_CA_BUNDLE", "PIP_CERT" };
    const char *path = find_config(arena);
    struct json *config = NULL;
    *registries = (struct registries){ .config_path = path };
    if (path && file_exists(path) &&
        (json_read_file(arena, path, CONFIG_LIMIT_BYTES, &config, err) < 0 ||
         schema_check(path, config, config_keys, err) < 0))
        return -1;
    if (load_url(arena, &registries->pypi, "TFBUNDLE_PYPI_URL", json_get_text(config, "pypi_url"),
                 path, err) < 0 ||
        load_url(arena, &registries->conda, "TFBUNDLE_CONDA_URL",
                 json_get_text(config, "conda_url"), path, err) < 0)
        return -1;
    registries->conda_is_chosen = registries->conda.value != NULL;
    offer(&registries->ca_file, text_from_environment("TFBUNDLE_CA_FILE"), "TFBUNDLE_CA_FILE");
    offer(&registries->ca_file, json_get_text(config, "ca_file"), path);
    for (size_t i = 0; i < COUNT_OF(ca_variables); i++)
        offer(&registries->ca_file, text_from_environment(ca_variables[i]), ca_variables[i]);
    return 0;
}

/* Returns what a tool prints, or "" if it is missing or fails. */
static const char *ask(struct arena *arena, struct process *process)
{
    auto_error struct error ignored = { 0 };
    process->limit_seconds = ASK_SECONDS;
    return process_run(arena, process, &ignored) < 0 ? "" : process->output;
}

/* conda prints an address as an object of its parts, and mamba as text. */
static const char *address_of(struct arena *arena, const struct json *value, const char *name)
{
    const char *scheme = json_get_text(value, "scheme"),
               *location = json_get_text(value, "location");
    const char *base = json_text(value), *own_name = json_get_text(value, "name");
    if (scheme && location)
        base = arena_format(arena, "%s://%s", scheme, location);
    if (!base || !url_is_supported(base))
        return NULL;
    base = as_base(arena, base);
    if (own_name && *own_name && !text_equal(own_name, name))
        base = arena_format(arena, "%s/%s", base, own_name);
    return name ? arena_format(arena, "%s/%s", base, name) : base;
}

static const char *ask_conda_tool(struct arena *arena, const char *tool)
{
    bool is_conda = text_equal(tool, "conda");
    struct process process = { 0 };
    texts_add_all(arena, &process.argv, tool, "config", is_conda ? "--show" : "list",
                  "channel_alias", "custom_channels", "--json",
                  is_conda ? NULL : "mirrored_channels", NULL);
    const char *text = ask(arena, &process);
    auto_error struct error ignored = { 0 };
    struct json *config = NULL;
    if (json_parse(arena, tool, (struct bytes){ text, strlen(text) }, &config, &ignored) < 0)
        return NULL;
    const char *name = "conda-forge";
    const char *url =
        address_of(arena, json_first(json_get(json_get(config, "mirrored_channels"), name)), NULL);
    if (!url)
        url = address_of(arena, json_get(json_get(config, "custom_channels"), name), name);
    return url ? url : address_of(arena, json_get(config, "channel_alias"), name);
}

void registries_ask_conda(struct arena *arena, struct registries *registries)
{
    static const char *const tools[] = { "micromamba", "mamba", "conda" };
    for (size_t i = 0; !registries->conda.value && i < COUNT_OF(tools); i++)
        offer(&registries->conda, ask_conda_tool(arena, tools[i]),
              arena_format(arena, "reported by %s", tools[i]));
    offer(&registries->conda, "https://prefix.dev/conda-forge", "conda-forge's public mirror");
}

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
    else if (*ask(arena, &module))
        texts_add_all(arena, &command, "python3", "-m", "pip", NULL);
    return command;
}

static const char *ask_pip(struct arena *arena, const struct texts *pip, const char *verb,
                           const char *noun)
{
    struct process process = { 0 };
    LIST_EXTEND(arena, &process.argv, pip);
    texts_add_all(arena, &process.argv, verb, noun, NULL);
    texts_add_all(arena, &process.environment, "COLUMNS=2000", "PYTHONDONTWRITEBYTECODE=1", NULL);
    return ask(arena, &process);
}

/* Only pip's help shows the effective index, default included. It masks a password, which the
 * list of settings does not. */
static const char *index_of(struct arena *arena, const struct texts *pip)
{
    const char *at = strstr(ask_pip(arena, pip, "download", "--help"), "--index-url <");
    at = at ? strstr(at, "(default ") : NULL;
    if (!at)
        return NULL;
    at += strlen("(default ");
    const char *url = arena_slice(arena, at, strcspn(at, ") \n"));
    if (!strstr(url, "****"))
        return as_base(arena, url);
    struct texts words = texts_split(arena, ask_pip(arena, pip, "config", "list"), "'\n");
    const char *unmasked = NULL;
    for (size_t i = 1; i < words.count; i++) {
        if (text_ends(words.items[i - 1], ".index-url=") &&
            (!unmasked || text_after(words.items[i - 1], ":env:")) &&
            text_equal(url_redact(arena, words.items[i]), url_redact(arena, url)))
            unmasked = words.items[i];
    }
    return as_base(arena, unmasked);
}

void registries_ask_pip(struct arena *arena, struct registries *registries)
{
    if (registries->pypi.value)
        return;
    struct texts pip = registries_pip_command(arena);
    if (pip.count)
        offer(&registries->pypi, index_of(arena, &pip), "reported by pip");
}

void registries_ask_bundled_pip(struct arena *arena, struct registries *registries,
                                const char *python)
{
    struct texts pip = { 0 };
    texts_add_all(arena, &pip, python, "-m", "pip", NULL);
    offer(&registries->pypi, index_of(arena, &pip), "reported by the bundle's own pip");
}
