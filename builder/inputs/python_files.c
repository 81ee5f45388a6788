/* Python reads TOML and setup.py for us, and gives back lines in the syntax of requirements.txt. */
#include "inputs/project.h"
#include "packaging/pypi.h"
#include "recipe/recipe_keys.h"

static int add_findings(struct project *project, const char *folder, const struct json *findings,
                        struct error *err)
{
    JSON_EACH (entry, json_get(findings, "requirements")) {
        if (project_read_pip_line(project, folder, json_text(json_first(entry)),
                                  json_text(json_next(json_first(entry))), err) < 0)
            return -1;
    }
    JSON_EACH (entry, json_get(findings, "constraints")) {
        if (project_read_constraint_line(project, json_text(json_first(entry)),
                                         json_text(json_next(json_first(entry))), err) < 0)
            return -1;
    }
    JSON_EACH (extra, json_get(findings, "extras"))
        LIST_ADD(project->arena, &project->offered_extras, json_text(extra));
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
    JSON_EACH (extra, json_get(findings, "extras"))
        LIST_ADD(arena, &file.extras,
                 texts_have(&extras, json_text(extra)) &&
                         !texts_have(&file.extras, json_text(extra))
                     ? json_text(extra)
                     : NULL);
    project_add(project, DEPENDENCY_FILE, place,
                (struct requirement){ file.name, "", .specifier = "" })
        ->file = file;
}

/* Returns 1 if the directory holds no package. `has_lock` is true if a lock gave its requirements.
 */
static int read_package(struct project *project, const char *place, const char *folder,
                        struct texts extras, bool has_lock, struct error *err)
{
    struct arena *arena = project->arena;
    const struct json *findings = NULL;
    const char *real = NULL;
    if (file_absolute(arena, folder, &real, err) < 0)
        return -1;
    if (texts_have(&project->folders, real))
        return 0;
    LIST_ADD(arena, &project->folders, real);
    if (project_reader_run(project->reader,
                           (struct project_source){ folder, folder, .extras = extras }, &findings,
                           err) < 0)
        return -1;
    bool is_package = json_is_true(json_get(findings, "is_package"));
    if (is_package)
        add_itself(project, place, real, findings, extras);
    return !has_lock && add_findings(project, folder, findings, err) < 0 ? -1 : !is_package;
}

static const char *folder_of(struct arena *arena, const char *path)
{
    return *path_parent(arena, path) ? path_parent(arena, path) : ".";
}

int project_read_metadata(struct project *project, const char *path, struct error *err)
{
    const char *folder = folder_of(project->arena, path);
    return read_package(project, folder, folder, project->extras, false, err) < 0 ? -1 : 0;
}

int project_read_lock(struct project *project, const char *path, struct error *err)
{
    const char *folder = folder_of(project->arena, path);
    const struct json *findings = NULL;
    if (project_reader_run(project->reader,
                           (struct project_source){ path, path, .extras = project->extras },
                           &findings, err) < 0)
        return -1;
    /* The locks of uv and Poetry are read together with the pyproject.toml beside them. */
    if (json_get_text(findings, "name") &&
        read_package(project, folder, folder, project->extras, true, err) < 0)
        return -1;
    return add_findings(project, folder, findings, err);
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
    LIST_EXTEND(arena, &wanted, &project->extras);
    bool was_weak = project->is_weak,
         has_metadata = file_exists(arena_format(arena, "%s/setup.py", folder)) ||
                        file_exists(arena_format(arena, "%s/pyproject.toml", folder));
    if (has_metadata &&
        (!project->reader || !project->reader->find_python(project->reader->context, &lacking))) {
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
    int result = has_metadata ? read_package(project, place, folder, wanted, false, err) : 1;
    project->is_weak = was_weak;
    if (result == 1)
        project_note(project, &project->left_out, place,
                     "'%s' has no pyproject.toml or setup.py that makes it a package", folder);
    return result < 0 ? -1 : 0;
}
