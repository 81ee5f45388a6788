/* This reads conda's environment.yml, whether typed or written by `conda env export`. */

#include "base/url_secrets.h"
#include "formats/yaml_tree.h"
#include "inputs/project.h"
#include "recipe/recipe_keys.h"

static int check_is_list(const struct yaml_value *key, const struct yaml_value *value,
                         struct error *err)
{
    if (value->kind == YAML_KIND_LIST || (value->kind == YAML_KIND_TEXT && !*value->text))
        return 0;
    return error_at(err, value->place, "'%s' needs a list, with '- ' before each entry", key->text);
}

static int read_pip_section(struct project *project, const char *folder,
                            const struct yaml_value *section, struct error *err)
{
    const struct yaml_value *key = section->items.count == 2 ? section->items.items[0] : NULL;
    if (section->kind != YAML_KIND_MAP || !key || strcasecmp(key->text, "pip") != 0)
        return error_at(err, section->place,
                        "expected a package such as 'numpy=1.19', or 'pip:' and its list");
    const struct yaml_value *lines = section->items.items[1];
    if (check_is_list(key, lines, err) < 0)
        return -1;
    LIST_EACH (line, &lines->items) {
        if (line->kind != YAML_KIND_TEXT)
            return error_at(err, line->place, "expected a requirement such as 'numpy==1.19.5'");
        if (project_read_pip_line(project, folder, line->place, line->text, err) < 0)
            return -1;
    }
    return 0;
}

/* micromamba's "sel(linux): NAME" is for some systems only. Returns NULL for any other entry. */
static const char *selector_of(const struct yaml_value *entry)
{
    bool is_pair = entry->kind == YAML_KIND_MAP && entry->items.count == 2;
    return is_pair ? text_after(entry->items.items[0]->text, "sel(") : NULL;
}

static int read_dependencies(struct project *project, const char *folder,
                             const struct yaml_value *list, struct error *err)
{
    LIST_EACH (entry, &list->items) {
        int result = 0;
        const char *selector = selector_of(entry);
        if (selector && !text_equal(selector, "linux)") && !text_equal(selector, "unix)"))
            continue;
        if (selector)
            result =
                project_read_conda_spec(project, entry->place, entry->items.items[1]->text, err);
        else if (entry->kind != YAML_KIND_TEXT)
            result = read_pip_section(project, folder, entry, err);
        else if (strstr(entry->text, " - "))
            result = error_at(err, entry->place,
                              "the next lines are indented under this one; it needs a colon, "
                              "or they need less indentation");
        else if (*entry->text)
            result = project_read_conda_spec(project, entry->place, entry->text, err);
        if (result < 0)
            return -1;
    }
    return 0;
}

/* Returns a channel that is not used, or NULL. */
static const char *note_channels(struct project *project, const struct yaml_value *list)
{
    const char *unused = NULL;
    LIST_EACH (channel, &list->items) {
        if (conda_channel_is_served(channel->text))
            continue;
        unused = channel->text;
        project_note(project, &project->left_out, channel->place,
                     "the channel %s: only conda-forge and PyPI are used", unused);
    }
    return unused;
}

void project_read_variable(struct project *project, const char *place, const char *name,
                           const char *value)
{
    if (variable_holds_secret(name) || !text_equal(url_redact(project->arena, value), value))
        project_note(project, &project->left_out, place,
                     "%s: recipes are shared, so set a secret in your job script", name);
    else if (!recipe_is_variable(name))
        project_note(project, &project->left_out, place,
                     "%s: a recipe cannot set it, so do that in your job script", name);
    else
        LIST_ADD(project->arena, &project->variables,
                 ARENA_NEW(project->arena, struct pair, name, value));
}

static int read_variables(struct project *project, const struct yaml_value *map, struct error *err)
{
    if (map->kind == YAML_KIND_LIST || *map->text)
        return error_at(err, map->place, "'variables' needs lines such as 'NAME: value'");
    for (size_t i = 0; i < map->items.count; i += 2) {
        const struct yaml_value *name = map->items.items[i], *value = map->items.items[i + 1];
        if (value->kind != YAML_KIND_TEXT)
            return error_at(err, value->place, "%s needs a plain value; quote it", name->text);
        project_read_variable(project, name->place, name->text, value->text);
    }
    return 0;
}

int project_read_environment(struct project *project, const char *path, struct error *err)
{
    struct arena *arena = project->arena;
    const struct yaml_value *root = NULL;
    char *text = NULL;
    if (project_read_text(arena, path, &text, err) < 0 ||
        yaml_tree_parse(arena, path, (struct bytes){ text, strlen(text) }, &root, err) < 0)
        return -1;
    struct texts known =
        texts_split(arena, "name channels dependencies variables prefix platforms", " ");
    bool found = false;
    const char *channel = NULL;
    size_t first = project->dependencies.count;
    for (size_t i = 0; root && root->kind == YAML_KIND_MAP && i < root->items.count; i += 2) {
        const struct yaml_value *key = root->items.items[i], *value = root->items.items[i + 1];
        if (text_equal(key->text, "pip"))
            return error_at(err, key->place,
                            "'pip:' belongs in the list of dependencies, as '- pip:'");
        /* conda passes over other keys, so only one that looks mistyped is refused. */
        const char *meant =
            texts_have(&known, key->text) ? "" : text_suggest(arena, key->text, &known);
        if (*meant)
            return error_at(err, key->place, "unknown key '%s'%s", key->text, meant);
        if (!texts_have(&known, key->text))
            project_note(project, &project->left_out, key->place, "%s: a recipe has no such key",
                         key->text);
        if (text_equal(key->text, "variables") && read_variables(project, value, err) < 0)
            return -1;
        if (text_equal(key->text, "channels"))
            channel = note_channels(project, value);
        if (!text_equal(key->text, "dependencies"))
            continue;
        found = true;
        if (check_is_list(key, value, err) < 0 ||
            read_dependencies(project, path_parent(arena, path), value, err) < 0)
            return -1;
    }
    if (!found)
        return error_set(err, "'%s' has no 'dependencies:' list; a requirements.txt goes with -r",
                         path);
    for (size_t i = first; i < project->dependencies.count; i++) {
        if (!project->dependencies.items[i]->channel)
            project->dependencies.items[i]->channel = channel;
    }
    return 0;
}
