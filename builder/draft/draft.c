#include "draft/draft.h"

#include "draft/choice.h"
#include "packaging/pypi.h"

struct draft_lists {
    struct texts conda, pip, constraints, sdists;
    struct recipe_files files;
    struct recipe_framework framework; /* This is the base's. */
};

static void remove_project(struct arena *arena, struct texts *list, const char *project_name)
{
    struct texts rest = { 0 };
    LIST_EACH (item, list) {
        if (!text_equal(pypi_project(arena, item), project_name))
            LIST_ADD(arena, &rest, item);
    }
    *list = rest;
}

/* A line that names a project replaces the base's lines on it, so those are repeated: a plain
 * "numpy" must not undo "numpy<2". They give way only to a version that the user pins. */
static void add_requirement(const struct draft *draft, const struct dependency *dependency,
                            const struct texts *inherited, struct texts *list)
{
    struct project *project = draft->project;
    struct arena *arena = project->arena;
    const char *text = requirement_print(arena, &dependency->requirement),
               *exact = requirement_exact(&dependency->requirement);
    bool limited = false;
    LIST_EACH (line, inherited) {
        auto_arena struct arena *scratch = arena_new();
        auto_error struct error ignored = { 0 };
        struct requirement limit;
        if (!text_equal(pypi_project(scratch, line), dependency->requirement.project) ||
            requirement_parse(arena, line, &limit, &ignored) < 0)
            continue;
        if (!exact || requirement_allows(&limit, exact)) {
            LIST_ADD(arena, list, line);
            limited = true;
            continue;
        }
        project_note(project, &project->changed, dependency->place,
                     "%s replaces %s, which is known to work", text, line);
        remove_project(arena, list, limit.project);
    }
    if (!limited || !text_equal(text, dependency->requirement.project))
        LIST_ADD(arena, list, text);
}

static int add_python(const struct draft *draft, const struct dependency *dependency,
                      struct error *err)
{
    const char *python =
        draft->python ? draft->python : choice_python_of(draft->project->arena, draft->base);
    if (python && choice_allows_python(dependency, python))
        return 0;
    return error_set(err, "%s asks for Python %s, but %s has %s; remove that, or give --python",
                     dependency->place, dependency->requirement.specifier, draft->base->name,
                     python ? python : "none");
}

static int add_dependency(const struct draft *draft, struct dependency *dependency,
                          struct draft_lists *lists, struct error *err)
{
    struct arena *arena = draft->project->arena;
    const struct recipe *base = draft->base;
    struct recipe_framework framework = lists->framework;
    const char *project_name = dependency->requirement.project;
    if (choice_is_python(dependency))
        return add_python(draft, dependency, err);
    if (dependency->kind != DEPENDENCY_FILE && text_equal(project_name, framework.name)) {
        if (draft->version || requirement_allows(&dependency->requirement, framework.version))
            return 0;
        return error_set(err,
                         "%s asks for %s, but %s has %s and the CUDA that goes with it; 'tfbundle "
                         "new NAME --%s VERSION' starts from another",
                         dependency->place, requirement_print(arena, &dependency->requirement),
                         base->name, framework.version, framework.name);
    }
    if (dependency->kind == DEPENDENCY_PIP)
        add_requirement(draft, dependency, &base->pip, &lists->pip);
    else if (dependency->kind == DEPENDENCY_CONSTRAINT)
        add_requirement(draft, dependency, &base->constraints, &lists->constraints);
    else if (dependency->kind == DEPENDENCY_CONDA)
        LIST_ADD(arena, &lists->conda, dependency->conda_spec);
    else if (dependency->kind == DEPENDENCY_FROM_SOURCE)
        LIST_ADD(arena, &lists->sdists, project_name);
    else
        LIST_ADD(arena, &lists->files, &dependency->file);
    return 0;
}

static void start_lists(const struct draft *draft, struct draft_lists *lists)
{
    struct arena *arena = draft->project->arena;
    struct recipe_framework framework = lists->framework = choice_framework_of(arena, draft->base);
    JSON_EACH (spec, json_get(draft->document, "conda"))
        LIST_ADD(arena, &lists->conda, json_text(spec));
    JSON_EACH (line, json_get(draft->document, "pip"))
        LIST_ADD(arena, &lists->pip, json_text(line));
    if (draft->python && !text_equal(draft->python, choice_python_of(arena, draft->base))) {
        remove_project(arena, &lists->conda, "python");
        LIST_ADD(arena, &lists->conda, arena_format(arena, "python=%s", draft->python));
    }
    if (draft->version && framework.requirement && !text_equal(draft->version, framework.version)) {
        remove_project(arena, &lists->pip, pypi_project(arena, framework.requirement));
        LIST_ADD(arena, &lists->pip,
                 arena_format(arena, "%.*s==%s", (int)strcspn(framework.requirement, "="),
                              framework.requirement, draft->version));
    }
}

/* Gives `path` as the new recipe must write it: relative, unless the two share only the root. */
static int seen_from_draft(const struct draft *draft, const char *path, const char **out,
                           struct error *err)
{
    struct arena *arena = draft->project->arena;
    const char *own = NULL, *folder = path_parent(arena, path);
    if (file_absolute(arena, draft->path, &own, err) < 0 ||
        file_absolute(arena, *folder ? folder : ".", &folder, err) < 0)
        return -1;
    path = arena_format(arena, "%s/%s", text_equal(folder, "/") ? "" : folder, path_base(path));
    bool related = strncmp(own, path, strcspn(own + 1, "/") + 2) == 0;
    *out = related ? path_from_link(arena, own, path) : path;
    return 0;
}

static int add_files(const struct draft *draft, const struct recipe_files *files,
                     struct json *document, struct error *err)
{
    const struct json *stacks_own = json_get(draft->document, "files");
    struct json *array = files->count || stacks_own ? json_add_array(document, "files") : NULL;
    JSON_EACH (entry, stacks_own)
        json_add_copy(array, NULL, entry);
    LIST_EACH (file, files) {
        struct json *entry = json_add_object(array, NULL);
        const char *path = NULL;
        if (file->path && seen_from_draft(draft, file->path, &path, err) < 0)
            return -1;
        json_add_text(entry, "name", file->name);
        json_add_text(entry, "version", file->version);
        json_add_text(entry, "url", file->url);
        json_add_text(entry, "path", path);
        json_add_text(entry, "as", file->as);
        json_add_text(entry, "sha256", file->sha256);
    }
    return 0;
}

static int write_document(const struct draft *draft, const struct draft_lists *lists,
                          struct json *document, struct error *err)
{
    const char *extends =
        draft->document ? json_get_text(draft->document, "extends") : draft->base->name;
    if (!draft->document && draft->base->path &&
        seen_from_draft(draft, draft->base->path, &extends, err) < 0)
        return -1;
    json_add_count(document, "format", RECIPE_FORMAT);
    json_add_text(document, "extends", extends);
    json_add_text(document, "summary", draft->summary);
    json_add_text(document, "cuda", json_get_text(draft->document, "cuda"));
    json_add_text(document, "glibc",
                  draft->glibc ? draft->glibc : json_get_text(draft->document, "glibc"));
    const char *const keys[] = { "conda", "pip", "constraints", "sdists" };
    const struct texts *values[] = { &lists->conda, &lists->pip, &lists->constraints,
                                     &lists->sdists };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct texts distinct = texts_distinct(draft->project->arena, values[i]);
        if (distinct.count)
            json_add_texts(document, keys[i], &distinct);
    }
    if (add_files(draft, &lists->files, document, err) < 0)
        return -1;
    JSON_EACH (member, draft->document) {
        if (!json_get(document, json_key(member)))
            json_add_copy(document, json_key(member), member);
    }
    return 0;
}

int draft_compose(const struct draft *draft, const char **text, struct recipe **recipe,
                  struct error *err)
{
    struct arena *arena = draft->project->arena;
    struct draft_lists lists = { 0 };
    struct json *document = json_new(arena);
    start_lists(draft, &lists);
    LIST_EACH (dependency, &draft->project->dependencies) {
        if (add_dependency(draft, dependency, &lists, err) < 0)
            return -1;
    }
    /* Relative paths in the recipe resolve only through a folder that exists. */
    const char *folder = path_parent(arena, draft->path);
    if ((*folder && folder_create(folder, err) < 0) ||
        write_document(draft, &lists, document, err) < 0)
        return -1;
    *text = json_print(arena, document);
    if (json_parse(arena, draft->path, (struct bytes){ *text, strlen(*text) }, &document, err) <
            0 ||
        recipe_from_json(arena, draft->path, document, recipe, err) < 0)
        return error_wrap(err, "the new recipe would be wrong");
    return 0;
}

static void print_list(const char *heading, const struct texts *notes)
{
    if (notes->count)
        log_line("%s", heading);
    LIST_EACH (note, notes)
        log_line("  %s", note);
}

void draft_print_notes(const struct project *project)
{
    print_list("Left out:", &project->left_out);
    print_list("Changed:", &project->changed);
}
