/* A project starts from its packages and their commands, from the scripts that its README runs,
 * and from the scripts and notebooks at its top. */
#include "formats/shell_commands.h"
#include "inputs/code.h"

struct finder {
    struct code *code;
    const struct code_tree *tree;
    const char *home;
    struct entry_points entries;
    struct texts shell_scripts; /* The README runs these. */
    struct map by_ending;       /* Each ending of a source's path leads to the shallowest. */
};

static bool is_unit_test(struct finder *finder, const char *path)
{
    if (code_tree_is_test_or_doc(path))
        return true;
    if (!text_after(path_base(path), "test"))
        return false;
    LIST_EACH (found, &code_read_file(finder->code, path)->imports) {
        if (text_equal(found->import.module, "pytest") ||
            text_equal(found->import.module, "unittest"))
            return true;
    }
    return false;
}

static void add_script(struct finder *finder, const char *path)
{
    static const char *const tools[] = { "setup.py",   "versioneer.py", "noxfile.py", "tasks.py",
                                         "fabfile.py", "ez_setup.py",   "build.py",   NULL };
    if (path && !text_matches_any(path_base(path), tools) && !is_unit_test(finder, path))
        LIST_ADD(finder->tree->arena, &finder->entries.scripts, path);
}

/* The README may have changed the directory before. Returns NULL if there is no such file. */
static const char *locate(const struct finder *finder, const char *word)
{
    const struct code_tree *tree = finder->tree;
    const char *path = path_fold(tree->arena, "", word);
    if (!path || code_tree_has_file(tree, path))
        return path;
    const char *at_home = code_tree_join(tree, finder->home, path);
    return code_tree_has_file(tree, at_home) ? at_home : map_get(&finder->by_ending, path);
}

/* Such a word is "package.module:function". */
static void read_callable(struct finder *finder, const char *word)
{
    struct arena *arena = finder->tree->arena;
    if (text_matches(word, "?*:[A-Za-z_]*") && text_is_word(word, "._:"))
        LIST_ADD(arena, &finder->entries.modules, arena_slice(arena, word, strcspn(word, ":")));
}

static void read_command(struct finder *finder, const struct texts *words)
{
    static const char *const launchers[] = { "python*",   "*/python*", "ipython", "torchrun",
                                             "deepspeed", "launch",    "run",     "*corn",
                                             "jupyter*",  "gradio",    "./*",     "*sh",
                                             "sbatch",    NULL };
    struct arena *arena = finder->tree->arena;
    bool is_launched = false;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        is_launched |= text_matches_any(word, launchers);
        if (!is_launched)
            continue;
        if (text_ends(word, ".py") || text_ends(word, ".ipynb"))
            add_script(finder, locate(finder, word));
        if (text_ends(word, ".sh") && !texts_have(&finder->shell_scripts, locate(finder, word)))
            LIST_ADD(arena, &finder->shell_scripts, locate(finder, word));
        if (text_equal(word, "-m"))
            LIST_ADD(arena, &finder->entries.modules, words->items[i + 1]);
        read_callable(finder, word);
    }
}

static void read_readme(struct finder *finder, const char *path)
{
    struct arena *arena = finder->tree->arena;
    const char *text = code_tree_read(finder->tree, path);
    struct shell_commands commands = shell_commands_in_document(arena, text);
    LIST_EACH (command, &commands) {
        struct python_imports imports =
            python_source_imports(arena, texts_join(arena, &command->words, " "));
        LIST_EACH (import, &imports)
            LIST_ADD(arena, &finder->entries.modules, import->module);
        read_command(finder, &command->words);
    }
    LIST_EACH (source, &finder->tree->sources) {
        if (text_ends(source, ".ipynb") && strstr(text, source))
            add_script(finder, source);
    }
}

/* Commands and pixi's tasks stand in these files, as strings. */
static void read_metadata(struct finder *finder)
{
    static const char *const names[] = { "pyproject.toml", "setup.cfg", "setup.py", "pixi.toml" };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct texts words = texts_split(
            finder->tree->arena, code_tree_read(finder->tree, names[i]), " \t\r\n\"'=,[]{}");
        for (size_t at = 0; at < words.count; at++) {
            read_callable(finder, words.items[at]);
            if (at > 0 && text_equal(words.items[at - 1], "python") &&
                text_ends(words.items[at], ".py"))
                add_script(finder, locate(finder, words.items[at]));
        }
    }
}

static void add_packages(struct finder *finder)
{
    static const char *const besides[] = { "bench*", "example*", "demo*", "scripts",
                                           "tools",  "config*",  NULL };
    struct arena *arena = finder->tree->arena;
    LIST_EACH (path, &finder->tree->sources) {
        const char *below = text_after(path, "src/") ? text_after(path, "src/") : path;
        const char *name = arena_slice(arena, below, strcspn(below, "/")),
                   *rest = below + strlen(name);
        if (code_tree_is_test_or_doc(path) || text_matches_any(name, besides))
            continue;
        if (text_equal(rest, "/__init__.py"))
            LIST_ADD(arena, &finder->entries.modules, name);
        if (text_matches(rest, "/*/__init__.py") && !text_matches(rest, "/*/*/*"))
            LIST_ADD(arena, &finder->entries.parts,
                     text_replace(arena, path_parent(arena, below), "/", "."));
        if (text_equal(rest, "/__main__.py"))
            add_script(finder, path);
    }
}

static int depth_of(const char *path)
{
    int depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

static void add_shallowest(struct finder *finder)
{
    const struct texts *scripts = &finder->entries.scripts;
    LIST_EACH (path, &finder->tree->sources) {
        if (scripts->count == 0 || depth_of(path) == depth_of(scripts->items[0]))
            add_script(finder, path);
    }
}

struct entry_points entry_points_find(struct code *code, const char *home)
{
    const struct code_tree *tree = code->tree;
    struct finder finder = { code, tree, .home = home };
    LIST_EACH (path, &tree->sources) {
        for (const char *at = strchr(path, '/'); at; at = strchr(at + 1, '/')) {
            if (!map_get(&finder.by_ending, at + 1))
                map_put(tree->arena, &finder.by_ending, at + 1, path);
        }
        if (text_equal(path_parent(tree->arena, path), home))
            add_script(&finder, path);
    }
    LIST_EACH (path, &tree->others) {
        if (!strchr(path, '/') && strncasecmp(path, "readme", strlen("readme")) == 0)
            read_readme(&finder, path);
    }
    for (size_t i = 0; i < finder.shell_scripts.count; i++) {
        struct shell_commands commands = shell_commands_in_script(
            tree->arena, code_tree_read(tree, finder.shell_scripts.items[i]));
        LIST_EACH (command, &commands)
            read_command(&finder, &command->words);
    }
    read_metadata(&finder);
    size_t module_count = finder.entries.modules.count;
    if (code_tree_is_package(tree, ""))
        add_packages(&finder);
    if (finder.entries.scripts.count == 0 && finder.entries.modules.count == module_count)
        add_shallowest(&finder);
    return finder.entries;
}
