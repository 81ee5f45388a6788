/* This writes EDITED_PATH, which payload/python/_tfbundle_project.py reads. Its lines are:
 *
 *   project NAME DIR      The next lines are about the project in this absolute directory.
 *   source MODULE PATH    This package or module, and all below it, is at that path in the project.
 *   made MODULE           The build compiled or generated this module, so the bundle supplies it.
 *   beside MODULE         Its __file__ is the bundle's copy, near files that the build made.
 *   compiled SHA256 PATH  The build found this C, C++, CUDA or Cython file in the project. */

#include "assemble/own_code.h"
#include "assemble/source_map.h"
#include "recipe/carried.h"

enum {
    NAMED_FILES = 3
};

/* "a/b/__init__.py" gives "a.b", and "a/c.cpython-311-x86_64-linux-gnu.so" gives "a.c". */
static const char *module_of(struct arena *arena, const char *name)
{
    if (text_ends(name, "/__init__.py"))
        name = path_parent(arena, name);
    char *module =
        arena_slice(arena, name, (size_t)(path_base(name) - name) + strcspn(path_base(name), "."));
    for (char *slash = module; (slash = strchr(slash, '/'));)
        *slash = '.';
    return module;
}

static bool holds(const struct assembly *assembly, const struct stage_entry *entry,
                  const char *text)
{
    auto_buffer struct buffer content = { 0 };
    return stage_read(assembly->stage, entry, &content, IGNORE_ERROR) == 0 &&
           memmem(buffer_text(&content), content.size, text, strlen(text));
}

static void add_line(struct arena *arena, struct texts *lines, const char *kind, const char *name,
                     const char *path)
{
    const char *module = module_of(arena, name);
    if (!strpbrk(module, " \n") && !strchr(path, '\n'))
        LIST_ADD(arena, lines,
                 arena_format(arena, "%s %s%s%s\n", kind, module, *path ? " " : "", path));
}

/* A made module needs the packages above it, and the project may lack those too. */
static void add_made(const struct source_map *map, const char *name, struct texts *lines)
{
    struct arena *arena = map->tree->arena;
    add_line(arena, lines, "made", name, "");
    for (name = path_parent(arena, name); source_map_place(map, name);
         name = path_parent(arena, name)) {
        if (!source_map_has(map, arena_format(arena, "%s/__init__.py", name)))
            add_line(arena, lines, "made", name, "");
    }
}

/* Code finds a library or a table that its build made by going down from its own __file__. */
static void add_beside(const struct assembly *assembly, const struct source_map *map,
                       const struct texts *made_files, struct texts *lines)
{
    struct arena *arena = assembly->arena;
    LIST_EACH (entry, &map->modules) {
        const char *name = entry->path + map->site_length, *folder = path_parent(arena, name),
                   *near = NULL;
        LIST_EACH (made, made_files) {
            if (*folder && path_is_within(made, folder))
                near = made;
        }
        if (!near || !text_ends(name, ".py") || !holds(assembly, entry, "__file__"))
            continue;
        add_line(arena, lines, "beside", name, "");
        log_line("  %s takes the files beside it from the bundle, because the build made %s", name,
                 near);
    }
}

static void add_compiled(const struct project_tree *tree, struct texts *lines)
{
    static const char *const names[] = { "*.[ch]", "*.cc",  "*.[ch]pp", "*.[ch]xx", "*.cu",
                                         "*.cuh",  "*.pyx", "*.px[di]", NULL };
    LIST_EACH (file, &tree->files) {
        if (file->sha256 && !file->is_ignored && text_matches_any(file->path, names) &&
            !strchr(file->path, '\n'))
            LIST_ADD(tree->arena, lines,
                     arena_format(tree->arena, "compiled %s %s\n", file->sha256, file->path));
    }
}

static void describe(const struct assembly *assembly, const struct package *package,
                     const struct project_tree *tree, struct texts *lines)
{
    struct arena *arena = assembly->arena;
    struct source_map map = source_map_make(assembly, package, tree);
    struct texts made_files = { 0 };
    LIST_ADD(arena, lines,
             arena_format(arena, "project %s %s\n", package->locked->name, tree->folder));
    LIST_EACH (root, &map.roots)
        add_line(arena, lines, "source", root->key, *root->value ? root->value : ".");
    bool has_library = false;
    LIST_EACH (entry, &map.modules) {
        const char *name = entry->path + map.site_length;
        has_library |= text_ends(name, ".so");
        if (!source_map_place(&map, name))
            continue;
        /* A compiled module in the directory may be for another Python or framework. */
        bool is_compiled = text_ends(name, ".so") && holds(assembly, entry, "PyInit_"),
             is_lacking = !source_map_has(&map, name);
        if (is_compiled || (is_lacking && text_ends(name, ".py")))
            add_made(&map, name, lines);
        else if (is_lacking)
            LIST_ADD(arena, &made_files, name);
    }
    add_beside(assembly, &map, &made_files, lines);
    if (has_library)
        add_compiled(tree, lines);
}

static const struct project_tree *tree_of(const struct assembly *assembly,
                                          const struct package *package)
{
    return locked_package_is_project(package->locked)
               ? map_get(&assembly->trees, package->locked->name)
               : NULL;
}

int edited_write(struct assembly *assembly, struct error *err)
{
    struct arena *arena = assembly->arena;
    struct texts lines = { 0 };
    LIST_EACH (package, &assembly->packages) {
        const struct project_tree *tree = tree_of(assembly, package);
        if (!tree)
            continue;
        if (strchr(tree->folder, '\n'))
            return error_set(err,
                             "the path of %s holds a line break; rename its directory, or add "
                             "--no-editable",
                             package->locked->name);
        log_line("%s runs from %s, so edits there take effect at once", package->locked->name,
                 tree->folder);
        describe(assembly, package, tree, &lines);
    }
    if (lines.count == 0)
        return 0;
    lines = texts_distinct(arena, &lines);
    if (stage_add_bytes(assembly->stage, &assembly->own, EDITED_PATH, false,
                        bytes_of_text(texts_join(arena, &lines, "")), NULL, err) < 0)
        return -1;
    return stage_settle(assembly->stage, err);
}

static struct texts list_missing(const struct source_map *map)
{
    static const char *const unread[] = { "*.md", "*.rst", "*.ipynb", ".*", "LICEN*", NULL };
    struct arena *arena = map->tree->arena;
    struct map packed = { 0 };
    struct texts missing = { 0 };
    LIST_EACH (entry, &map->modules) {
        const char *place = source_map_place(map, entry->path + map->site_length);
        if (place)
            map_put(arena, &packed, place, place);
    }
    LIST_EACH (file, &map->tree->files) {
        bool is_in_a_package = false;
        LIST_EACH (root, &map->roots)
            is_in_a_package |= *root->value && path_is_within(file->path, root->value);
        if (is_in_a_package && !file->is_ignored && !map_get(&packed, file->path) &&
            !project_tree_is_code(file->path) && !text_matches_any(path_base(file->path), unread))
            LIST_ADD(arena, &missing, file->path);
    }
    return missing;
}

void edited_mention_missing(const struct assembly *assembly)
{
    LIST_EACH (package, &assembly->packages) {
        const struct project_tree *tree = tree_of(assembly, package);
        if (!tree)
            continue;
        struct source_map map = source_map_make(assembly, package, tree);
        struct texts missing = list_missing(&map), named = missing;
        if (named.count > NAMED_FILES)
            named.count = NAMED_FILES;
        if (missing.count)
            log_warning("the wheel of %s lacks %s that its packages hold, such as %s. If a shipped "
                        "copy needs them, declare them as package data",
                        package->locked->name, text_count(missing.count, "file").text,
                        texts_join(assembly->arena, &named, ", "));
    }
}
