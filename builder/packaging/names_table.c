#include "packaging/names_table.h"

#include <pthread.h>

#include "base/embedded.h"
#include "tables/nvidia.h"

static struct arena *own_arena;
static struct json *own_table;

static void load(void)
{
    auto_error struct error err = { 0 };
    own_arena = arena_new();
    if (json_parse(own_arena, "names.json", embedded_find("table/names.json"), &own_table, &err) <
        0)
        log_warning("%s", err.message);
}

const struct json *names_table_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return own_table;
}

bool names_table_matches(const struct json *patterns, const char *name)
{
    JSON_EACH (pattern, patterns) {
        if (text_matches(name, json_text(pattern)))
            return true;
    }
    return false;
}

bool names_table_lists(const char *key, const char *name)
{
    return names_table_matches(json_get(names_table_load(), key), name);
}

const char *names_table_reason(const struct json *table, const char *name, bool is_conda)
{
    JSON_EACH (group, json_get(table, "leave_out")) {
        if (names_table_matches(json_get(group, is_conda ? "conda" : "pip"), name) ||
            (json_get(group, "nvidia") && nvidia_component_of(name, !is_conda)))
            return json_key(group);
    }
    return NULL;
}

const char *names_table_pypi_name(const struct json *table, const char *conda_name)
{
    return json_get_text(json_get(table, "conda_to_pip"), conda_name);
}

const char *names_table_replacement(const struct json *table, const char *project,
                                    const char **reason)
{
    const struct json *name = json_first(json_get(json_get(table, "replace"), project));
    *reason = name ? json_text(json_next(name)) : NULL;
    return json_text(name);
}

const struct json *names_table_group(const struct json *table, const char *project)
{
    JSON_EACH (group, json_get(table, "same_module")) {
        if (names_table_matches(group, project))
            return group;
    }
    return NULL;
}

const char *names_table_rival(const struct json *table, const char *project,
                              const struct texts *present)
{
    JSON_EACH (name, names_table_group(table, project)) {
        if (text_equal(json_text(name), project))
            break;
        if (texts_have(present, json_text(name)))
            return json_text(name);
    }
    return NULL;
}
