/* This reads conda's environment.yml, whether typed or written by `conda env export`. */

#include "formats/yaml_tree.h"
#include "inputs/project.h"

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

static int read_dependencies(struct project *project, const char *folder,
                             const struct yaml_value *list, struct error *err)
{
    LIST_EACH (entry, &list->items) {
        int result = 0;
        if (entry->kind != YAML_KIND_TEXT)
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

static void note_channels(struct project *project, const struct yaml_value *list)
{
    /* These channels need no note, because conda-forge, PyPI or the stack has their packages. */
    static const char *const served[] = { "conda-forge", "*/conda-forge", "defaults", "nodefaults",
                                          "anaconda",    "pytorch",       "nvidia*",  NULL };
    LIST_EACH (channel, &list->items) {
        if (!text_matches_any(channel->text, served))
            project_note(project, &project->left_out, channel->place,
                         "the channel %s: only conda-forge and PyPI are used", channel->text);
    }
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
    for (size_t i = 0; root && root->kind == YAML_KIND_MAP && i < root->items.count; i += 2) {
        const struct yaml_value *key = root->items.items[i], *value = root->items.items[i + 1];
        if (text_equal(key->text, "pip"))
            return error_at(err, key->place,
                            "'pip:' belongs in the list of dependencies, as '- pip:'");
        if (!texts_have(&known, key->text))
            return error_at(err, key->place, "unknown key '%s'%s", key->text,
                            text_suggest(arena, key->text, &known));
        if (text_equal(key->text, "variables"))
            project_note(project, &project->left_out, key->place,
                         "variables: set them in your job script");
        if (text_equal(key->text, "channels"))
            note_channels(project, value);
        if (!text_equal(key->text, "dependencies"))
            continue;
        found = true;
        if (check_is_list(key, value, err) < 0 ||
            read_dependencies(project, path_parent(arena, path), value, err) < 0)
            return -1;
    }
    return found
               ? 0
               : error_set(err, "'%s' has no 'dependencies:' list; a requirements.txt goes with -r",
                           path);
}
