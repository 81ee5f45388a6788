#include "inputs/code.h"

#include "formats/notebook.h"
#include "packaging/names_table.h"
#include "tables/framework.h"

enum {
    NAMED_FILES = 10
};

/* Code that imports compat.v1 keeps the old names on purpose. */
static const char *find_old_name(const char *statement, bool has_compat)
{
    static const char *const names[] = { "tf.contrib",
                                         "tensorflow.contrib",
                                         "tf.Session(",
                                         "tf.placeholder(",
                                         "tf.variable_scope(",
                                         "tf.app.",
                                         NULL };
    for (const char *const *name = names; *name; name++) {
        if (strstr(statement, *name) && (!has_compat || text_ends(*name, "contrib")))
            return *name;
    }
    return NULL;
}

static void read_asserted_version(struct arena *arena, const char *statement,
                                  struct code_file *file)
{
    if (!text_matches(statement, "assert *.__version__ == \"[0-9]*\"*"))
        return;
    struct texts words = texts_split(arena, statement, " \"(");
    LIST_ADD(arena, &file->versions,
             ARENA_NEW(arena, struct pair,
                       arena_slice(arena, words.items[1], strcspn(words.items[1], ".")),
                       words.items[3]));
}

/* One place is enough for each operation. */
static void note_beyond_engine(struct project *project, const char *label,
                               const struct python_statement *statement)
{
    JSON_EACH (word, json_get(names_table_load(), "engine_lacks")) {
        bool is_new = strstr(statement->text, json_key(word));
        LIST_EACH (use, &project->code.beyond_engine)
            is_new &= !text_equal(use->value, json_text(word));
        if (is_new)
            LIST_ADD(project->arena, &project->code.beyond_engine,
                     ARENA_NEW(project->arena, struct pair,
                               arena_format(project->arena, "%s:%d", label, statement->line),
                               json_text(word)));
    }
}

/* A notebook's `cell` counts from 1, and a file has 0. Returns the line of a fault, or 0. */
static int read_source(struct code *code, const char *label, size_t cell, const char *source,
                       struct code_file *file)
{
    struct project *project = code->project;
    struct arena *arena = project->arena;
    auto_arena struct arena *scratch = arena_new();
    struct python_statements statements = { 0 };
    int bad_line = python_source_split(scratch, source, &statements);
    if (bad_line)
        return bad_line;
    bool may_be_old = !project->code.tensorflow_1 && strstr(source, "tf."),
         has_compat = strstr(source, "compat.v1") || strstr(source, "compat import v1");
    may_be_old |= !project->code.tensorflow_1 && strstr(source, "tensorflow.contrib");
    bool uses_tensorflow = strstr(source, "tensorflow");
    LIST_EACH (statement, &statements) {
        const char *text = statement->text;
        if (uses_tensorflow)
            note_beyond_engine(project, label, statement);
        struct python_imports imports = python_source_imports(arena, text);
        LIST_EACH (import, &imports)
            LIST_ADD(arena, &file->imports,
                     ARENA_NEW(arena, struct code_import, *import, statement->context,
                               cell ? arena_format(arena, "%s, cell %zu", label, cell)
                                    : arena_format(arena, "%s:%d", label, statement->line)));
        const char *old = may_be_old ? find_old_name(text, has_compat) : NULL;
        if (old && !project->code.tensorflow_1)
            project->code.tensorflow_1 = arena_format(
                arena, "%.*s in %s", (int)strlen(old) - !text_ends(old, "b"), old, label);
        if (statement->context != PYTHON_ON_IMPORT)
            continue;
        read_asserted_version(arena, text, file);
        file->lists_files |= strstr(text, "glob(") || strstr(text, "listdir(") ||
                             strstr(text, "iter_modules(") || strstr(text, "walk_packages(");
    }
    file->changes_path |= strstr(source, "sys.path") != NULL;
    return 0;
}

static int read_file(struct code *code, const char *label, struct code_file *file,
                     struct error *err)
{
    auto_arena struct arena *scratch = arena_new();
    struct texts cells = { 0 };
    char *text = NULL;
    if (file_size(label) < 0)
        return error_set(err, "'%s' is no regular file", label);
    if (!text_ends(label, ".ipynb")) {
        if (project_read_text(scratch, label, &text, err) < 0)
            return -1;
        int line = read_source(code, label, 0, text, file);
        return line ? error_set(err, "%s:%d: a string or a bracket is not closed", label, line) : 0;
    }
    if (notebook_read_cells(scratch, label, &cells, err) < 0)
        return -1;
    /* A cell stands alone, and many hold shell commands or unfinished code. */
    for (size_t i = 0; i < cells.count; i++) {
        if (!text_after(cells.items[i], "%%") || text_after(cells.items[i], "%%time") ||
            text_after(cells.items[i], "%%capture"))
            read_source(code, label, i + 1, cells.items[i], file);
    }
    return 0;
}

const struct code_file *code_read_file(struct code *code, const char *path)
{
    struct arena *arena = code->project->arena;
    struct code_file *file = map_get(&code->files, path);
    auto_error struct error problem = { 0 };
    if (file)
        return file;
    map_put(arena, &code->files, path, file = arena_alloc(arena, sizeof(*file)));
    if (read_file(code, code_tree_path(code->tree, path), file, &problem) < 0)
        LIST_ADD(arena, &code->unreadable, arena_copy(arena, problem.message));
    return file;
}

/* Returns true if one of the files imports a framework. */
static bool count_frameworks(struct code *code, const struct texts *paths)
{
    struct project *project = code->project;
    size_t before = project->code.frameworks.count;
    LIST_EACH (path, paths) {
        const struct code_imports *imports = &code_read_file(code, path)->imports;
        for (const struct framework *framework = frameworks; framework->name; framework++) {
            bool is_imported = false;
            LIST_EACH (found, imports) {
                const char *rest = text_after(found->import.module, framework->name);
                is_imported |= rest && (!*rest || *rest == '.');
            }
            if (is_imported)
                LIST_ADD(project->arena, &project->code.frameworks, framework->name);
        }
    }
    return project->code.frameworks.count > before;
}

void code_read(struct project *project, const struct code_tree *tree, const char *home)
{
    struct code code = { project, .tree = tree };
    struct texts others = { 0 };
    struct entry_points entries = { 0 };
    if (home)
        entries = entry_points_find(&code, home);
    struct texts reached = imports_follow(&code, &entries);
    bool has_framework = count_frameworks(&code, &reached);
    /* A library's top may hold little but its version, and its users then import the parts. */
    if (!has_framework && entries.scripts.count == 0) {
        reached = imports_follow(&code, &(struct entry_points){ .modules = entries.parts });
        has_framework = count_frameworks(&code, &reached);
    }
    LIST_EACH (path, &tree->sources) {
        if (!text_ends(path, ".py") || code_tree_is_test_or_doc(path))
            continue;
        code_read_file(&code, path);
        LIST_ADD(project->arena, &others, path);
    }
    if (!has_framework)
        count_frameworks(&code, &others);
    for (size_t i = 0; home && i < code.unreadable.count && i < NAMED_FILES; i++)
        project_note(project, &project->warnings, "imports not read", "%s",
                     code.unreadable.items[i]);
    if (home && code.unreadable.count > NAMED_FILES)
        project_note(project, &project->warnings, "imports not read", "%zu more files",
                     code.unreadable.count - NAMED_FILES);
}
