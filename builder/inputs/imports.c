/* This follows a project's imports from its entry points, through its own modules, to those of
 * other packages. An import in a condition or a `try` is optional, and leads nowhere. So does one
 * in a function, unless that belongs to a script. */
#include "inputs/code.h"
#include "packaging/modules_table.h"

struct visit {
    const char *path;
    const char *start; /* The script that led here lies in this directory. */
    bool is_script, has_wider_path;
};
DEFINE_LIST(visits, struct visit *);

struct follower {
    struct code *code;
    const struct code_tree *tree;
    struct visits queue;
    struct map visited;
    struct map kinds;       /* Each module's path has what lies there, such as "package". */
    struct map homes;       /* Each module's name has the shallowest directory that holds one. */
    struct map members;     /* Each directory has its sources. */
    struct pairs compilers; /* Each directory has the text of a setup.py that compiles modules. */
};

static void visit(struct follower *follower, const struct visit *from, const char *path)
{
    struct arena *arena = follower->tree->arena;
    if (map_get(&follower->visited, path))
        return;
    map_put(arena, &follower->visited, path, path);
    LIST_ADD(arena, &follower->queue,
             ARENA_NEW(arena, struct visit, path, from ? from->start : path_parent(arena, path),
                       .is_script = !from, from && from->has_wider_path));
}

static const char *kind_of(struct follower *follower, const char *path)
{
    const struct code_tree *tree = follower->tree;
    const char *kind = map_get(&follower->kinds, path);
    if (kind)
        return kind;
    if (code_tree_has_file(tree, code_tree_join(tree, path, "__init__.py")))
        kind = "package";
    else if (code_tree_has_file(tree, arena_format(tree->arena, "%s.py", path)))
        kind = "file";
    else if (code_tree_has_file(tree, arena_format(tree->arena, "%s.pyx", path)))
        kind = "compiled";
    else
        kind = file_is_folder(code_tree_path(tree, path)) ? "namespace" : "none";
    map_put(tree->arena, &follower->kinds, path, kind);
    return kind;
}

/* Visits the files of a dotted name below `folder`. Returns false if there is none. */
static bool visit_module(struct follower *follower, const struct visit *from, const char *folder,
                         const char *module)
{
    const struct code_tree *tree = follower->tree;
    struct texts parts = texts_split(tree->arena, module, ".");
    bool is_found = false;
    LIST_EACH (part, &parts) {
        folder = code_tree_join(tree, folder, part);
        const char *kind = kind_of(follower, folder);
        if (text_equal(kind, "package"))
            visit(follower, from, code_tree_join(tree, folder, "__init__.py"));
        if (text_equal(kind, "file"))
            visit(follower, from, arena_format(tree->arena, "%s.py", folder));
        is_found |= !text_equal(kind, "none") && !text_equal(kind, "namespace");
        if (!text_equal(kind, "package") && !text_equal(kind, "namespace"))
            break;
    }
    return is_found;
}

static bool visit_import(struct follower *follower, const struct visit *from, const char *folder,
                         const struct python_import *import)
{
    bool is_found = visit_module(follower, from, folder, import->module);
    LIST_EACH (name, &import->names)
        is_found |=
            visit_module(follower, from, folder,
                         arena_format(follower->tree->arena, "%s.%s", import->module, name));
    return is_found;
}

/* Returns the directory that Python must search to find this one's outermost package. */
static const char *root_of(struct follower *follower, const char *folder)
{
    while (*folder && text_equal(kind_of(follower, folder), "package"))
        folder = path_parent(follower->tree->arena, folder);
    return folder;
}

/* Returns the directory whose setup.py builds a module of this name, or NULL. */
static const char *find_compiler(const struct follower *follower, const char *name)
{
    struct arena *arena = follower->tree->arena;
    LIST_EACH (script, &follower->compilers) {
        if (strstr(script->value, arena_format(arena, "\"%s\"", name)))
            return script->key;
    }
    return NULL;
}

/* Returns true if the module is the project's own. Otherwise `*package` may become the directory
 * of another package that the project carries, and which has that module. */
static bool visit_own(struct follower *follower, const struct visit *from,
                      const struct python_import *import, const char **package)
{
    struct arena *arena = follower->tree->arena;
    const char *folder = path_parent(arena, from->path),
               *name = arena_slice(arena, import->module, strcspn(import->module, ".")),
               *roots[] = { from->start, root_of(follower, from->start), "", "src" };
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        if (visit_import(follower, from, roots[i], import))
            return true;
    }
    struct module_source source = modules_table_find(arena, import->module);
    bool is_known = source.project || source.elsewhere;
    if (source.is_standard)
        return false;
    /* Python 2 looks beside the importing file first. */
    if (!is_known && (visit_import(follower, from, folder, import) ||
                      text_equal(kind_of(follower, name), "namespace")))
        return true;
    const char *home = map_get(&follower->homes, name);
    if (!home && !is_known)
        home = find_compiler(follower, name);
    if (!home)
        return false;
    const char *owner = text_equal(path_base(home), "src") ? path_parent(arena, home) : home;
    if (*owner && !from->has_wider_path && code_tree_is_package(follower->tree, owner)) {
        *package = code_tree_path(follower->tree, owner);
        return false;
    }
    if (is_known && !(from->has_wider_path && text_equal(root_of(follower, home), home)))
        return false;
    visit_import(follower, from, home, import);
    return true;
}

static void follow(struct follower *follower, const struct visit *from,
                   const struct code_import *found)
{
    struct project *project = follower->code->project;
    const struct python_import *import = &found->import;
    const char *folder = path_parent(project->arena, from->path), *package = NULL;
    if (*import->module == '.') {
        for (size_t dots = strspn(import->module, "."); dots > 1; dots--)
            folder = path_parent(project->arena, folder);
        visit_import(follower, from, folder, import);
    } else if (!visit_own(follower, from, import, &package)) {
        LIST_ADD(project->arena, &project->code.used,
                 ARENA_NEW(project->arena, struct used_module, import->module, import->names,
                           found->place, package));
    }
}

static void read_visit(struct follower *follower, struct visit *at)
{
    struct project *project = follower->code->project;
    const struct code_file *file = code_read_file(follower->code, at->path);
    const char *folder = path_parent(project->arena, at->path);
    at->has_wider_path |= file->changes_path;
    LIST_EACH (found, &file->imports) {
        if (found->context <= (at->is_script ? PYTHON_ON_CALL : PYTHON_ON_IMPORT))
            follow(follower, at, found);
    }
    LIST_EACH (version, &file->versions) {
        const char *name = modules_table_find(project->arena, version->key).project;
        if (name)
            project_mention_first(project, code_tree_path(follower->tree, at->path),
                                  arena_format(project->arena, "%s==%s", name, version->value));
    }
    const struct texts *siblings = map_get(&follower->members, folder);
    if (!file->lists_files || !siblings || !text_equal(path_base(at->path), "__init__.py"))
        return;
    LIST_EACH (path, siblings)
        visit(follower, at, path);
}

static void add_home(struct follower *follower, const char *name, const char *folder)
{
    if (!map_get(&follower->homes, name))
        map_put(follower->tree->arena, &follower->homes, name, folder);
}

static void index_source(struct follower *follower, const char *path)
{
    struct arena *arena = follower->tree->arena;
    const char *folder = path_parent(arena, path), *name = path_base(path);
    struct texts *members = map_get(&follower->members, folder);
    if (!members) {
        map_put(arena, &follower->members, folder, members = arena_alloc(arena, sizeof(*members)));
        add_home(follower, path_base(folder), path_parent(arena, folder));
    }
    LIST_ADD(arena, members, path);
    add_home(follower, arena_slice(arena, name, strcspn(name, ".")), folder);
    const char *script = text_equal(name, "setup.py") ? code_tree_read(follower->tree, path) : "";
    if (strstr(script, "Extension"))
        LIST_ADD(arena, &follower->compilers,
                 ARENA_NEW(arena, struct pair, folder, text_replace(arena, script, "'", "\"")));
}

struct texts imports_follow(struct code *code, const struct entry_points *entries)
{
    struct follower follower = { code, .tree = code->tree };
    struct arena *arena = code->tree->arena;
    struct texts reached = { 0 };
    if (entries->scripts.count + entries->modules.count == 0)
        return reached;
    LIST_EACH (path, &code->tree->sources) {
        if (text_ends(path, ".py") && !code_tree_is_test_or_doc(path))
            index_source(&follower, path);
    }
    LIST_EACH (path, &entries->scripts)
        visit(&follower, NULL, path);
    LIST_EACH (module, &entries->modules) {
        struct python_import import = { module, texts_split(arena, "__main__", " ") };
        if (*module != '.' && !code_tree_is_test_or_doc(text_replace(arena, module, ".", "/")))
            visit_own(&follower, &(struct visit){ "", .start = "" }, &import,
                      &(const char *){ NULL });
    }
    for (size_t i = 0; i < follower.queue.count; i++) {
        read_visit(&follower, follower.queue.items[i]);
        LIST_ADD(arena, &reached, follower.queue.items[i]->path);
    }
    return reached;
}
