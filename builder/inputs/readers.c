/* Each kind of file that describes a project has one reader and one row here. */
#include "inputs/project.h"
#include "packaging/git.h"

static const struct reader {
    const char *names[10]; /* A file with such a name is of this kind. */
    int (*read)(struct project *project, const char *path, struct error *err);
} readers[] = {
    { { "*.txt", "*.in" }, project_read_requirements },
    { { "*.yml", "*.yaml" }, project_read_environment },
    { { "pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "poetry.lock", "pylock.toml",
        "pylock.*.toml", "Pipfile", "Pipfile.lock" },
      project_read_with_python },
};

/* A directory may describe itself several times over. The first of these that it has counts. */
static const char *const lists[] = { "uv.lock",          "pylock.toml",
                                     "poetry.lock",      "Pipfile",
                                     "Pipfile.lock",     "environment[-_.]*gpu*.y*ml",
                                     "environment.y*ml", "requirements[-_.]*gpu*.txt",
                                     "requirements.txt", "conda[-_.]*gpu*.y*ml",
                                     "conda.y*ml",       "env.y*ml",
                                     "requirements.in",  NULL };

static const struct reader *find_reader(const char *path)
{
    for (const struct reader *reader = readers; reader < readers + COUNT_OF(readers); reader++) {
        if (text_matches_any(path_base(path), reader->names))
            return reader;
    }
    return NULL;
}

bool project_is_one(const char *path)
{
    return file_is_folder(path) || (file_exists(path) && find_reader(path));
}

static const char *inside(struct arena *arena, const char *folder, const char *name)
{
    return text_equal(folder, ".")
               ? name
               : arena_format(arena, "%s%s%s", folder, text_ends(folder, "/") ? "" : "/", name);
}

static const char *find_list(const struct texts *names)
{
    for (const char *const *pattern = lists; *pattern; pattern++) {
        LIST_EACH (name, names) {
            if (text_matches(name, *pattern))
                return name;
        }
    }
    return NULL;
}

static void read_python_version(struct project *project, const char *path)
{
    char *text = NULL;
    if (project_read_text(project->arena, path, &text, IGNORE_ERROR) < 0 ||
        !text_matches(text = text_trim(text), "3.[0-9]*"))
        return;
    project_add(project, DEPENDENCY_PIP, arena_format(project->arena, "%s:1", path),
                (struct requirement){ "python", "",
                                      .specifier = arena_format(project->arena, "==3.%ld.*",
                                                                strtol(text + 2, NULL, 10)) });
}

static int read_folder(struct project *project, const char *folder, struct error *err)
{
    static const char *const others[] = { "requirements*.txt", "environment*.y*ml", "conda*.y*ml",
                                          NULL };
    struct arena *arena = project->arena;
    struct texts names = { 0 }, unread = { 0 };
    size_t before = project->dependencies.count;
    if (folder_list(arena, folder, &names, err) < 0)
        return -1;
    const char *list = find_list(&names);
    LIST_EACH (name, &names) {
        if (text_matches_any(name, others) && !text_equal(name, list))
            LIST_ADD(arena, &unread, name);
    }
    if (list && find_reader(list)->read(project, inside(arena, folder, list), err) < 0)
        return -1;
    if (list)
        project_note(project, &project->reasons, "files", "%s is read%s%s",
                     inside(arena, folder, list),
                     unread.count ? "; name one of these to have it read instead: " : "",
                     texts_join(arena, &unread, ", "));
    bool has_metadata = texts_have(&names, "pyproject.toml") || texts_have(&names, "setup.py") ||
                        texts_have(&names, "setup.cfg");
    project->is_weak = list != NULL;
    if (has_metadata && project_read_with_python(project, folder, err) < 0)
        return -1;
    project->is_weak = false;
    if (project->dependencies.count == before && !list)
        return error_set(err,
                         "'%s' has no requirements.txt, environment.yml, pyproject.toml, setup.py, "
                         "Pipfile or lock that names a package; name the file that lists them%s%s",
                         folder, unread.count ? ", such as " : "",
                         texts_join(arena, &unread, " or "));
    read_python_version(project, inside(arena, folder, ".python-version"));
    return 0;
}

int project_read(struct project *project, const char *option, const char *path, struct error *err)
{
    struct arena *arena = project->arena;
    bool is_folder = file_is_folder(path);
    if (is_folder && project_is_installed(path))
        return project_read_installed(project, path, err);
    const char *day = git_last_day(arena, path), *parent = path_parent(arena, path);
    if (day && (!project->day || strcmp(day, project->day) > 0))
        project->day = day;
    project_read_code(project, is_folder ? path : *parent ? parent : ".", is_folder || day);
    if (is_folder)
        return read_folder(project, path, err);
    if (!file_exists(path))
        return error_set(err, "'%s' does not exist", path);
    /* -f is for conda's files, whatever their names. */
    const struct reader *reader = find_reader(path);
    bool is_conda =
        text_equal(option, "-f") && (!reader || reader == readers) &&
        !strstr(file_read_or_empty(arena, file_size(path) > 0 ? path : "", 1 << 22), "@EXPLICIT");
    if (is_conda)
        return project_read_environment(project, path, err);
    return (reader ? reader->read : project_read_requirements)(project, path, err);
}
