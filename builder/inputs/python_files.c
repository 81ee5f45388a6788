/* Python reads TOML and setup.py for us, and gives back lines in the syntax of requirements.txt. */
#include "inputs/project.h"
#include "packaging/modules_table.h"
#include "packaging/pypi.h"
#include "recipe/recipe_keys.h"

static int add_findings(struct project *project, const char *folder, const struct json *findings,
                        struct error *err)
{
    static const char *const lists[] = { [DEPENDENCY_PIP] = "requirements",
                                         [DEPENDENCY_CONSTRAINT] = "constraints",
                                         [DEPENDENCY_OVERRIDE] = "overrides",
                                         [DEPENDENCY_OMIT] = "omitted" };
    static const char *const locks[] = { "*.lock:*", "*pylock*.toml:*", NULL };
    JSON_EACH (entry, json_get(findings, "indexes")) {
        struct index_line line = { json_get_text(entry, "role"), json_get_text(entry, "url"),
                                   json_get_text(findings, "index_strategy"),
                                   json_get_text(entry, "serves") };
        if (project_read_index(project, folder, json_get_text(entry, "place"), line, err) < 0)
            return -1;
    }
    for (enum dependency_kind kind = 0; kind < COUNT_OF(lists); kind++) {
        JSON_EACH (entry, lists[kind] ? json_get(findings, lists[kind]) : NULL) {
            const struct json *place = json_first(entry);
            size_t first = project->dependencies.count;
            if (project_read_line(project, kind, folder, json_text(place),
                                  json_text(json_next(place)), err) < 0)
                return -1;
            if (project->dependencies.count > first)
                project->dependencies.items[first]->is_locked =
                    text_matches_any(json_text(place), locks);
        }
    }
    JSON_EACH (entry, json_get(findings, "conda")) {
        const struct json *place = json_first(entry);
        if (project_read_conda_spec(project, json_text(place), json_text(json_next(place)), err) <
            0)
            return -1;
    }
    JSON_EACH (entry, json_get(findings, "variables")) {
        const struct json *place = json_first(entry), *name = json_next(place);
        project_read_variable(project, json_text(place), json_text(name),
                              json_text(json_next(name)));
    }
    JSON_EACH (entry, json_get(findings, "warnings"))
        project_note(project, &project->warnings, json_text(json_first(entry)), "%s",
                     json_text(json_next(json_first(entry))));
    return 0;
}

static void add_itself(struct project *project, const char *place, const char *real,
                       const struct json *findings, struct texts extras)
{
    struct arena *arena = project->arena;
    const char *name = json_get_text(findings, "name"),
               *version = json_get_text(findings, "version");
    name = pypi_project(arena, name ? name : path_base(real));
    struct recipe_file file = {
        recipe_is_name(name) ? name : "project",
        version && recipe_is_version(version) && text_matches(version, "[0-9]*") ? version : "0",
        .folder = real, .size_bytes = -1
    };
    JSON_EACH (extra, json_get(findings, "extras")) {
        if (texts_have(&extras, json_text(extra)) && !texts_have(&file.extras, json_text(extra)))
            LIST_ADD(arena, &file.extras, json_text(extra));
    }
    project_add(project, DEPENDENCY_FILE, place,
                (struct requirement){ file.name, "", .specifier = "" })
        ->file = file;
}

static void add_names(struct arena *arena, struct texts *names, const struct json *list)
{
    JSON_EACH (name, list)
        LIST_ADD(arena, names, json_text(name));
}

/* An extra may take a package from an index of its own, so only well-known ones are safe alone. */
static void mention_extras(struct project *project, const struct json *findings)
{
    JSON_EACH (entry, json_get(findings, "offered")) {
        const struct json *place = json_first(entry), *line = json_next(place);
        struct mention *mention = project_mention(project, json_text(place), json_text(line));
        if (mention && !modules_table_has_project(mention->dependency->requirement.project))
            mention->remedy =
                arena_format(project->arena, "--extra %s",
                             path_for_shell(project->arena, json_text(json_next(line))));
    }
}

/* Returns 1 if the directory holds no package. `source.path` may be a file in it. */
static int read_package(struct project *project, const char *place, const char *folder,
                        struct project_source source, struct error *err)
{
    struct arena *arena = project->arena;
    const struct json *findings = NULL;
    const char *real = NULL;
    bool was_nested = project->is_nested;
    if (!was_nested) {
        LIST_EXTEND(arena, &source.extras, &project->extras);
        source.groups = project->groups;
    }
    if (file_absolute(arena, folder, &real, err) < 0)
        return -1;
    const char *key = arena_format(arena, "%s[%s]", real, texts_join(arena, &source.extras, ","));
    if (file_is_folder(source.path) && texts_have(&project->folders, key))
        return 0;
    if (project_reader_run(project->reader, source, &findings, err) < 0)
        return -1;
    if (file_is_folder(source.path) || json_get_text(findings, "name"))
        LIST_ADD(arena, &project->folders, key);
    bool is_package = json_is_true(json_get(findings, "is_package"));
    if (is_package)
        add_itself(project, place, real, findings, source.extras);
    else if (was_nested && json_get_text(findings, "name"))
        project_add(project, DEPENDENCY_OMIT, place,
                    (struct requirement){ pypi_project(arena, json_get_text(findings, "name")), "",
                                          .specifier = "" });
    if (!was_nested) {
        mention_extras(project, findings);
        if (json_get_text(findings, "name"))
            LIST_ADD(arena, &project->own_names,
                     pypi_project(arena, json_get_text(findings, "name")));
        add_names(arena, &project->offered_extras, json_get(findings, "extras"));
        add_names(arena, &project->offered_groups, json_get(findings, "groups"));
        add_names(arena, &project->taken_groups, json_get(findings, "wanted_groups"));
    }
    project->is_nested = true;
    int result = add_findings(project, folder, findings, err);
    project->is_nested = was_nested;
    return result < 0 ? -1 : !is_package;
}

int project_read_with_python(struct project *project, const char *path, struct error *err)
{
    const char *folder = file_is_folder(path) ? path : path_parent(project->arena, path);
    struct project_source source = { path, path, .is_main = !project->is_weak };
    folder = *folder ? folder : ".";
    return read_package(project, folder, folder, source, err) < 0 ? -1 : 0;
}

int project_read_package(struct project *project, const char *place, const char *folder,
                         const char *extras, struct error *err)
{
    struct arena *arena = project->arena;
    struct texts wanted = texts_split(arena, extras, "[], ");
    auto_error struct error lacking = { 0 };
    const char *real = NULL;
    for (size_t i = 0; i < wanted.count; i++)
        wanted.items[i] = pypi_project(arena, wanted.items[i]);
    bool was_weak = project->is_weak,
         has_metadata = file_exists(arena_format(arena, "%s/setup.py", folder)) ||
                        file_exists(arena_format(arena, "%s/pyproject.toml", folder));
    if (has_metadata && !project->reader->find_python(project->reader->context, &lacking)) {
        if (file_absolute(arena, folder, &real, err) < 0)
            return -1;
        add_itself(project, place, real, NULL, wanted);
        project_note(project, &project->warnings, place,
                     "what '%s' requires did not help to choose the stack, because no Python from "
                     "3.11 on is here to read it",
                     folder);
        return 0;
    }
    project->is_weak = true;
    struct project_source source = { folder, folder, .extras = wanted };
    int result = has_metadata ? read_package(project, place, folder, source, err) : 1;
    project->is_weak = was_weak;
    if (result == 1)
        project_note(project, &project->left_out, place,
                     "'%s' has no pyproject.toml or setup.py that makes it a package", folder);
    return result < 0 ? -1 : 0;
}
