/* conda's environment.yml, whether typed or written by `conda env export`. */
#include <ctype.h>
#include <string.h>

#include "base/http.h"
#include "base/path.h"
#include "formats/yaml_tree.h"
#include "inputs/project.h"

/* conda's "=1.19" and "1.19*" mean pip's "==1.19.*". */
static const char *pip_specifier(struct arena *arena, const char *limits, bool is_exact)
{
    struct texts clauses = texts_split(arena, limits, ",");
    for (size_t i = 0; i < clauses.count; i++) {
        const char *clause = clauses.items[i], *version = clause + strspn(clause, "=!~<>");
        const char *sign = arena_slice(arena, clause, (size_t)(version - clause));
        size_t length = strlen(version);
        while (length > 0 && strchr(".*", version[length - 1]))
            length--;
        bool is_prefix = text_equal(sign, "=") || (strchr(version, '*') && !strpbrk(sign, "<>~"));
        if (is_prefix && (is_exact || text_matches(version, "*.*.[0-9]*")) && !strchr(version, '*'))
            is_prefix = false;
        clauses.items[i] = arena_format(
            arena, "%s%.*s%s", strlen(sign) > (size_t)(*sign == '=') ? sign : "==", (int)length,
            version, is_prefix ? ".*" : "");
    }
    return texts_join(arena, &clauses, ",");
}

/* Cuts "=1.19.2=py37_0" or " 1.19.2 py37_0" after the version, and returns the build or NULL. */
static const char *cut_build(char *limits)
{
    for (char *at = limits + 1; *limits && *at; at++) {
        const char *next = at + 1 + strspn(at + 1, " ");
        bool after_version = isalnum((unsigned char)at[-1]) || at[-1] == '*';
        if (after_version && (*at == '=' || *at == ' ') &&
            (isalnum((unsigned char)*next) || strchr("*_", *next))) {
            *at = '\0';
            return next;
        }
    }
    return NULL;
}

int project_read_conda_spec(struct project *project, const char *place, const char *spec,
                            struct error *err)
{
    struct arena *arena = project->arena;
    const char *separator = strstr(spec, "::");
    char *name = text_trimmed_copy(arena, separator ? separator + 2 : spec);
    char *limits = text_trimmed_copy(arena, name + strcspn(name, " =<>!~"));
    name[strcspn(name, " =<>!~")] = '\0';
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    /* A build belongs to the channel that it came from, which is seldom conda-forge. */
    const char *build = cut_build(limits);
    struct texts words = texts_split(arena, limits, " ");
    limits = texts_join(arena, &words, "");
    const char *version = limits + strspn(limits, "=!~<>");
    if (!text_is_word(name, "._-") || *name == '-' || (build && !text_is_word(build, "._*+")) ||
        (*limits &&
         (!text_is_word(limits, "._*+!=<>~,|") || !strchr("0123456789*v", *version) || !*version)))
        return error_set(err, "%s: cannot read '%s'; write one conda package, such as numpy=1.19",
                         place, url_redact(arena, spec));
    if (text_equal(version, "*"))
        limits = "";
    if (separator && !text_after(spec, "conda-forge") && !text_after(spec, "defaults"))
        project_note(project, &project->changed, place,
                     "%s is not taken from the channel %.*s: only conda-forge and PyPI are used",
                     name, (int)(separator - spec), spec);

    /* pip cannot say "or", so there the last choice stands for all. */
    const char *choice = strrchr(limits, '|') ? strrchr(limits, '|') + 1 : limits;
    struct requirement requirement = { name, "",
                                       .specifier = pip_specifier(arena, choice, build != NULL) };
    struct dependency *dependency =
        project_add(project, text_equal(build, "pypi_0") ? DEPENDENCY_PIP : DEPENDENCY_CONDA, place,
                    requirement);
    dependency->conda_spec =
        arena_format(arena, "%s%s%s", name, isalnum((unsigned char)*limits) ? "=" : "", limits);
    return 0;
}

static int check_is_list(const struct yaml_value *key, const struct yaml_value *value,
                         struct error *err)
{
    if (value->kind == YAML_KIND_LIST || (value->kind == YAML_KIND_TEXT && !*value->text))
        return 0;
    return error_set(err, "%s: '%s' needs a list, with '- ' before each entry", value->place,
                     key->text);
}

static int read_pip_section(struct project *project, const char *folder,
                            const struct yaml_value *section, struct error *err)
{
    const struct yaml_value *key = section->items.count == 2 ? section->items.items[0] : NULL;
    if (section->kind != YAML_KIND_MAP || !key || strcasecmp(key->text, "pip") != 0)
        return error_set(err, "%s: expected a package such as 'numpy=1.19', or 'pip:' and its list",
                         section->place);
    const struct yaml_value *lines = section->items.items[1];
    if (check_is_list(key, lines, err) < 0)
        return -1;
    LIST_EACH (line, &lines->items) {
        if (line->kind != YAML_KIND_TEXT)
            return error_set(err, "%s: expected a requirement such as 'numpy==1.19.5'",
                             line->place);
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
            result = error_set(err,
                               "%s: the next lines are indented under this one; it needs a colon, "
                               "or they need less indentation",
                               entry->place);
        else if (*entry->text)
            result = project_read_conda_spec(project, entry->place, entry->text, err);
        if (result < 0)
            return -1;
    }
    return 0;
}

static void note_channels(struct project *project, const struct yaml_value *list)
{
    /* What these hold comes from conda-forge, PyPI or the stack. */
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
            return error_set(err, "%s: 'pip:' belongs in the list of dependencies, as '- pip:'",
                             key->place);
        if (!texts_have(&known, key->text))
            return error_set(err, "%s: unknown key '%s'%s", key->place, key->text,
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
