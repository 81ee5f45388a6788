#include "inputs/code_tree.h"

#include <dirent.h>

#include "inputs/project.h"
#include "packaging/source_archive.h"

enum {
    SOURCE_LIMIT = 20000,
    NEAR_DEPTH = 2,
    /* A directory holds data if it has this many files, or this many directories, before its first
     * source file. So does one that is this far below the last source file. */
    DATA_FILES = 1000,
    DATA_FOLDERS = 100,
    DATA_DEPTH = 4
};

struct place {
    const char *path;
    int depth, below_source;
};
DEFINE_LIST(places, struct place *);

const char *code_tree_join(const struct code_tree *tree, const char *folder, const char *name)
{
    return *folder ? arena_format(tree->arena, "%s/%s", folder, name) : name;
}

const char *code_tree_path(const struct code_tree *tree, const char *path)
{
    if (!*path || text_equal(tree->folder, "."))
        return *path ? path : tree->folder;
    return arena_format(tree->arena, "%s%s%s", tree->folder,
                        text_ends(tree->folder, "/") ? "" : "/", path);
}

bool code_tree_has_file(const struct code_tree *tree, const char *path)
{
    return file_size(code_tree_path(tree, path)) >= 0;
}

const char *code_tree_read(const struct code_tree *tree, const char *path)
{
    char *text = NULL;
    if (!code_tree_has_file(tree, path) ||
        project_read_text(tree->arena, code_tree_path(tree, path), &text, IGNORE_ERROR) < 0)
        return "";
    return text;
}

bool code_tree_has_sources_in(const struct code_tree *tree, const char *folder)
{
    LIST_EACH (path, &tree->sources) {
        if (text_equal(path_parent(tree->arena, path), folder))
            return true;
    }
    return false;
}

bool code_tree_is_package(const struct code_tree *tree, const char *folder)
{
    return code_tree_has_file(tree, code_tree_join(tree, folder, "setup.py")) ||
           code_tree_has_file(tree, code_tree_join(tree, folder, "setup.cfg")) ||
           code_tree_has_file(tree, code_tree_join(tree, folder, "pyproject.toml"));
}

/* A plain test.py mostly evaluates a model, and is no test. */
bool code_tree_is_test_or_doc(const char *path)
{
    static const char *const patterns[] = { "*/test/*",    "*/tests/*",     "*/unittests/*",
                                            "*/testing/*", "*/doc/*",       "*/docs/*",
                                            "*_test.py",   "*/conftest.py", NULL };
    auto_free char *rooted = text_format("/%s", path);
    return text_matches_any(rooted, patterns);
}

static bool is_source(const char *name)
{
    return text_ends(name, ".py") || text_ends(name, ".ipynb");
}

static bool is_passed_over(const struct code_tree *tree, const char *path)
{
    static const char *const never[] = { "__pycache__",   "node_modules", "*.egg-info",
                                         "site-packages", "build",        NULL };
    static const char *const data[] = { "data",    "datasets", "checkpoints", "weights", "logs",
                                        "outputs", "results",  "runs",        "wandb",   NULL };
    return text_matches_any(path_base(path), never) ||
           (text_matches_any(path_base(path), data) &&
            !code_tree_has_file(tree, code_tree_join(tree, path, "__init__.py"))) ||
           source_archive_is_environment(tree->arena, code_tree_path(tree, path));
}

static bool is_real_folder(DIR *folder, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode);
}

/* A directory of data may have millions of entries, so it is not read to its end. */
static void read_place(struct code_tree *tree, const struct place *place, struct places *queue)
{
    struct texts sources = { 0 }, others = { 0 }, folders = { 0 };
    DIR *folder = opendir(code_tree_path(tree, place->path));
    bool is_data = false;
    if (!folder)
        return;
    for (const struct dirent *entry; !is_data && (entry = readdir(folder));) {
        if (*entry->d_name == '.')
            continue;
        struct texts *list = is_source(entry->d_name) ? &sources : &others;
        LIST_ADD(tree->arena, is_real_folder(folder, entry) ? &folders : list,
                 code_tree_join(tree, place->path, arena_copy(tree->arena, entry->d_name)));
        is_data = place->depth > 0 && sources.count == 0 &&
                  (others.count > DATA_FILES || folders.count > DATA_FOLDERS);
    }
    closedir(folder);
    if (is_data)
        return;
    texts_sort(&sources);
    texts_sort(&others);
    texts_sort(&folders);
    LIST_EXTEND(tree->arena, &tree->sources, &sources);
    if (place->depth <= NEAR_DEPTH)
        LIST_EXTEND(tree->arena, &tree->others, &others);
    int below_source = sources.count ? 1 : place->below_source + 1;
    LIST_EACH (path, &folders) {
        if (below_source <= DATA_DEPTH && !is_passed_over(tree, path))
            LIST_ADD(tree->arena, queue,
                     ARENA_NEW(tree->arena, struct place, path, place->depth + 1, below_source));
    }
}

int code_tree_scan(struct arena *arena, const char *folder, struct code_tree *tree,
                   struct error *err)
{
    struct places queue = { 0 };
    *tree = (struct code_tree){ arena, .folder = folder };
    LIST_ADD(arena, &queue, ARENA_NEW(arena, struct place, .path = ""));
    for (size_t i = 0; i < queue.count; i++) {
        read_place(tree, queue.items[i], &queue);
        if (tree->sources.count > SOURCE_LIMIT)
            return error_set(err,
                             "'%s' has more than the limit of %d Python files; name the directory "
                             "of one project in it, or its list of packages",
                             folder, SOURCE_LIMIT);
    }
    return 0;
}
