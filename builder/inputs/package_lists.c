#include "inputs/package_lists.h"

#include "packaging/modules_table.h"
#include "packaging/pypi.h"

enum {
    SIZE_LIMIT_BYTES = 1 << 20,
    FILE_LIMIT = 500 /* Of the files whose names say nothing, only so many are opened. */
};

static bool has_word(struct arena *arena, const char *path, const char *const *patterns)
{
    struct texts words = texts_split(arena, pypi_project(arena, path), "-/");
    LIST_EACH (word, &words) {
        if (text_matches_any(word, patterns))
            return true;
    }
    return false;
}

static bool is_for_other_hardware(struct arena *arena, const char *path)
{
    static const char *const words[] = { "cpu", "mac*", "osx", "m1",  "win", "windows", "rocm*",
                                         "amd", "tpu",  "npu", "xpu", "arm", "aarch64", NULL };
    return has_word(arena, path, words);
}

bool package_lists_is_auxiliary(struct arena *arena, const char *path)
{
    static const char *const words[] = { "dev",         "devel*",      "test*",    "doc",
                                         "docs",        "readthedocs", "lint*",    "ci",
                                         "extra*",      "optional",    "example*", "demo*",
                                         "constraint*", "third*",      "extern*",  "vendor*",
                                         "submodules",  NULL };
    return has_word(arena, path, words) || is_for_other_hardware(arena, path);
}

bool package_lists_is_environment(const char *text)
{
    return text_after(text, "dependencies:") || strstr(text, "\ndependencies:") ||
           strstr(text, "\rdependencies:");
}

static bool has_telling_name(struct arena *arena, const char *path)
{
    static const char *const words[] = { "*require*", "req",  "reqs",   "deps", "dependencies",
                                         "packages",  "pkgs", "env*",   "*env", "pip",
                                         "conda",     "spec", "freeze", NULL };
    return has_word(arena, path, words);
}

/* A list of class labels has one word on each line too. So some lines must have a version, or name
 * a well-known package: one line if the file's name is telling, and otherwise most of them. */
static bool is_requirements(struct arena *arena, const char *text, bool is_telling)
{
    struct texts lines = texts_split(arena, text, "\r\n");
    size_t count = 0, convincing = 0;
    LIST_EACH (typed, &lines) {
        const char *line = text_trim(arena_slice(arena, typed, strcspn(typed, "#\\")));
        struct requirement requirement = { "", .specifier = "" };
        bool is_special = text_matches(line, "-[-a-z]*") || strstr(line, "://") || *line == '.' ||
                          text_equal(line, "@EXPLICIT") || text_matches(line, "*[!=]=[0-9]*=?*");
        if (!*line)
            continue;
        if (!is_special && requirement_parse(arena, line, &requirement, IGNORE_ERROR) < 0 &&
            !is_telling)
            return false;
        count++;
        convincing +=
            (is_special && (is_telling || text_matches(line, "*=[0-9]*.*=?*"))) ||
            (requirement.specifier && text_matches(requirement.specifier, "?=[0-9]*.*")) ||
            (requirement.project && modules_table_has_project(requirement.project));
    }
    return convincing > (is_telling ? 0 : count / 2);
}

bool package_lists_is_requirements(const char *text)
{
    auto_arena struct arena *arena = arena_new();
    return is_requirements(arena, text, false);
}

static bool is_list(const struct code_tree *tree, const char *path)
{
    auto_arena struct arena *arena = arena_new();
    struct code_tree scratch = { arena, .folder = tree->folder };
    if (file_size(code_tree_path(&scratch, path)) > SIZE_LIMIT_BYTES)
        return false;
    const char *text = code_tree_read(&scratch, path);
    /* Helm's charts and some other tools' files have "dependencies" too. */
    if (package_lists_is_environment(text))
        return strstr(text, "python") || strstr(text, "pip") || strstr(text, "channels:");
    return is_requirements(arena, text, has_telling_name(arena, path));
}

struct texts package_lists_find(const struct code_tree *tree)
{
    static const char *const endings[] = { "*.txt", "*.in", "*.pip", "*.y*ml", "*.lock", NULL };
    static const char *const others[] = { "pixi.lock", "uv.lock",     "poetry.lock",
                                          "Pipfile*",  "MANIFEST.in", "[Dd]ockerfile*",
                                          "Makefile",  NULL };
    struct texts lists = { 0 };
    size_t opened = 0;
    LIST_EACH (path, &tree->others) {
        const char *name = path_base(path);
        if ((text_matches_any(name, endings) || !strchr(name, '.')) &&
            !text_matches_any(name, others) &&
            (has_telling_name(tree->arena, path) || opened++ < FILE_LIMIT) && is_list(tree, path))
            LIST_ADD(tree->arena, &lists, path);
    }
    return lists;
}

static const char *find_first(const struct code_tree *tree, const struct texts *paths,
                              const char *const *words)
{
    LIST_EACH (path, paths) {
        if (has_word(tree->arena, path_base(path), words))
            return path;
    }
    return NULL;
}

/* Environments are alternatives, and so are a main list and its variants. Other lists are parts. */
struct texts package_lists_pick(const struct code_tree *tree, const struct texts *paths)
{
    static const char *const for_gpus[] = { "gpu", "cuda*", "cu[0-9]*", NULL };
    static const char *const mains[] = { "requirements.*", "base.*", "main.*", "common.*", NULL };
    struct arena *arena = tree->arena;
    struct texts environments = { 0 }, parts = { 0 }, picked = { 0 };
    const char *folder = NULL, *main = NULL;
    LIST_EACH (path, paths) {
        if (package_lists_is_auxiliary(arena, path) ||
            (folder && !text_equal(path_parent(arena, path), folder)))
            continue;
        folder = path_parent(arena, path);
        bool is_environment = package_lists_is_environment(code_tree_read(tree, path));
        LIST_ADD(arena, is_environment ? &environments : &parts, path);
        if (!main && !is_environment && text_matches_any(path_base(path), mains))
            main = path;
    }
    const char *for_gpu = find_first(tree, environments.count ? &environments : &parts, for_gpus);
    if (environments.count) {
        LIST_ADD(arena, &picked, for_gpu ? for_gpu : environments.items[0]);
        return picked;
    }
    LIST_EACH (path, &parts) {
        if (path == for_gpu || (main ? path == main : !has_word(arena, path_base(path), for_gpus)))
            LIST_ADD(arena, &picked, path);
    }
    return picked;
}

void package_lists_mention(struct project *project, const struct code_tree *tree, const char *path)
{
    struct arena *arena = project->arena;
    const char *text = code_tree_read(tree, path), *label = code_tree_path(tree, path);
    if (is_for_other_hardware(arena, path) || code_tree_is_test_or_doc(path) ||
        package_lists_is_environment(text))
        return;
    const char *remedy = arena_format(arena, "--with %s",
                                      path_for_shell(arena, arena_format(arena, "-r %s", label)));
    for (int number = 1; *text; number++) {
        struct mention *mention =
            project_mention(project, arena_format(arena, "%s:%d", label, number),
                            text_trim(arena_slice(arena, text, strcspn(text, "#\\\r\n"))));
        if (mention && !modules_table_has_project(mention->dependency->requirement.project))
            mention->remedy = remedy;
        text += strcspn(text, "\n");
        text += *text != '\0';
    }
}
