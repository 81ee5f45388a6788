#include "fetch/conda_settings.h"

#include "fetch/asking.h"
#include "formats/yaml_tree.h"

#define CONDAS_MASK "<TOKEN>"

enum {
    FILE_LIMIT_BYTES = 1 << 20
};

/* The first of these that sets a key wins. */
static struct texts usual_files(struct arena *arena)
{
    static const char *const places[] = {
        "$MAMBARC",
        "$CONDARC",
        "$CONDA_PREFIX/.condarc",
        "~/.mambarc",
        "~/.condarc",
        "~/.conda/.condarc",
        "~/.conda/condarc",
        "$XDG_CONFIG_HOME/conda/.condarc",
        "~/.config/conda/.condarc",
        "~/.config/conda/condarc",
        "$MAMBA_ROOT_PREFIX/.mambarc",
        "$MAMBA_ROOT_PREFIX/.condarc",
        "$CONDA_ROOT/.condarc",
        "/etc/conda/.condarc",
        "/etc/conda/condarc",
    };
    struct texts files = { 0 };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        LIST_ADD(arena, &files, asking_expand(arena, places[i]));
    return files;
}

/* mamba lists one file on each line, and conda puts "==> " and " <==" around it. */
static struct texts files_of(struct arena *arena, const char *program, bool is_conda)
{
    struct process process = { 0 };
    struct texts files = { 0 };
    texts_add_all(arena, &process.argv, program, "config", is_conda ? "--show-sources" : "sources",
                  NULL);
    struct texts lines = texts_split(arena, asking_run(arena, &process), "\n<");
    LIST_EACH (line, &lines) {
        const char *path =
            asking_expand(arena, text_trimmed_copy(arena, line + strspn(line, "=>")));
        if (*path == '/')
            LIST_ADD(arena, &files, path);
    }
    return files;
}

/* The tools print stars in place of a password or token. */
static bool is_masked(const char *url)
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

/* Finds the URL that was masked, in the tool's `files` or in a variable, or else returns `url`. */
static const char *unmask(struct arena *arena, const char *url, const struct texts *files)
{
    if (!is_masked(url))
        return url;
    const char *pattern = pattern_of(arena, url);
    struct texts places = { 0 };
    for (char **variable = environ; *variable; variable++)
        LIST_ADD(arena, &places,
                 *variable + strcspn(*variable, "=") + (strchr(*variable, '=') != NULL));
    LIST_EACH (file, files)
        LIST_ADD(arena, &places, file_read_or_empty(arena, file, FILE_LIMIT_BYTES));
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

static void add_unmasked(struct arena *arena, struct json *parent, const char *key,
                         const struct json *value, const struct texts *files)
{
    enum json_type type = json_type(value);
    if (type == JSON_STRING) {
        json_add_text(parent, key, unmask(arena, json_text(value), files));
    } else if (type == JSON_OBJECT || type == JSON_ARRAY) {
        struct json *copy = (type == JSON_OBJECT ? json_add_object : json_add_array)(parent, key);
        JSON_EACH (member, value)
            add_unmasked(arena, copy, type == JSON_OBJECT ? json_key(member) : NULL, member, files);
    } else {
        json_add_copy(parent, key, value);
    }
}

const struct json *conda_settings_ask(struct arena *arena, const char *program, bool is_conda,
                                      bool with_defaults)
{
    struct process process = { 0 };
    struct json *settings = NULL;
    texts_add_all(arena, &process.argv, program, "config", is_conda ? "--show" : "list", "--json",
                  with_defaults && !is_conda ? "channel_alias" : NULL, NULL);
    const char *text = asking_run(arena, &process);
    if (json_parse(arena, program, bytes_of_text(text), &settings, IGNORE_ERROR) < 0)
        return NULL;
    if (!is_masked(text))
        return settings;
    struct texts files = files_of(arena, program, is_conda);
    struct json *whole = json_new(arena);
    JSON_EACH (member, settings)
        add_unmasked(arena, whole, json_key(member), member, &files);
    return whole;
}

static void add_yaml(struct arena *arena, struct json *parent, const char *key,
                     const struct yaml_value *value)
{
    if (value->kind == YAML_KIND_TEXT) {
        json_add_text(parent, key, asking_expand(arena, value->text));
        return;
    }
    size_t is_map = value->kind == YAML_KIND_MAP;
    struct json *copy = (is_map ? json_add_object : json_add_array)(parent, key);
    for (size_t i = 0; i + is_map < value->items.count; i += 1 + is_map)
        add_yaml(arena, copy, is_map ? value->items.items[i]->text : NULL,
                 value->items.items[i + is_map]);
}

const struct json *conda_settings_read(struct arena *arena)
{
    struct json *settings = json_new(arena);
    struct texts files = usual_files(arena);
    json_add_text(settings, "channel_alias", text_from_environment("CONDA_CHANNEL_ALIAS"));
    json_add_text(settings, "ssl_verify", text_from_environment("CONDA_SSL_VERIFY"));
    LIST_EACH (file, &files) {
        auto_error struct error err = { 0 };
        const struct yaml_value *top = NULL;
        if (yaml_tree_parse(arena, file,
                            bytes_of_text(file_read_or_empty(arena, file, FILE_LIMIT_BYTES)), &top,
                            &err) < 0)
            log_warning("%s; its settings are not used", err.message);
        for (size_t i = 0;
             !err.message && top && top->kind == YAML_KIND_MAP && i + 1 < top->items.count;
             i += 2) {
            if (!json_get(settings, top->items.items[i]->text))
                add_yaml(arena, settings, top->items.items[i]->text, top->items.items[i + 1]);
        }
    }
    return settings;
}
