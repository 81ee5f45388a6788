#include "audit/python_imports.h"

#include "formats/python_source.h"

enum {
    SOURCE_LIMIT_BYTES = 8 << 20
};

/* Modules are named by their paths below site-packages, without an ending. */
struct walk {
    const struct audit_subject *subject;
    struct arena *arena;
    const char *site_packages, *top;
    struct map files, seen;
    struct texts modules;
};

static void add_module(struct walk *walk, const char *module)
{
    if (!module || !path_is_within(module, walk->top) || map_get(&walk->seen, module))
        return;
    map_put(walk->arena, &walk->seen, module, module);
    LIST_ADD(walk->arena, &walk->modules, module);
    add_module(walk, path_parent(walk->arena, module));
}

static const char *resolve(struct walk *walk, const char *folder, const char *name)
{
    struct texts parts = { 0 }, names = texts_split(walk->arena, name, ".");
    for (size_t dots = strspn(name, "."); dots > 1; dots--)
        folder = path_parent(walk->arena, folder);
    if (*name == '.')
        LIST_ADD(walk->arena, &parts, folder);
    LIST_EXTEND(walk->arena, &parts, &names);
    return texts_join(walk->arena, &parts, "/");
}

/* An imported name that is no module leads to no file. */
static void follow(struct walk *walk, const char *folder, const char *statement)
{
    struct python_imports imports = python_source_imports(walk->arena, statement);
    LIST_EACH (import, &imports) {
        const char *module = resolve(walk, folder, import->module);
        add_module(walk, module);
        LIST_EACH (name, &import->names)
            add_module(walk, arena_format(walk->arena, "%s/%s", module, name));
    }
}

static void read_source(struct walk *walk, const char *name)
{
    const struct search_scope *scope = &walk->subject->scope;
    const struct audit_file *file = map_get(&walk->files, name);
    auto_arena struct arena *arena = arena_new();
    auto_buffer struct buffer text = { 0 };
    auto_close int fd = file ? scope->open(scope->context, file, IGNORE_ERROR) : -1;
    struct python_statements statements = { 0 };
    if (fd < 0 || stream_collect(stream_of_fd(&fd), SOURCE_LIMIT_BYTES, &text, IGNORE_ERROR) < 0)
        return;
    python_source_split(arena, buffer_text(&text), &statements);
    LIST_EACH (statement, &statements) {
        if (statement->context == PYTHON_ON_IMPORT)
            follow(walk, path_parent(walk->arena, name), statement->text);
    }
}

bool python_imports_reach(const struct audit_subject *subject, const char *path)
{
    auto_arena struct arena *arena = arena_new();
    const char *name = strstr(path, "/site-packages/");
    if (!name)
        return false;
    name += strlen("/site-packages/");
    struct walk walk = { subject, arena, arena_slice(arena, path, (size_t)(name - path)),
                         .top = arena_slice(arena, name, strcspn(name, "/.")) };
    LIST_EACH (file, &subject->all_files) {
        const char *below = text_after(file->path, walk.site_packages);
        if (below && text_after(below, walk.top))
            map_put(arena, &walk.files, below, file);
    }
    add_module(&walk, walk.top);
    /* The list grows as it is read. */
    for (size_t i = 0; i < walk.modules.count; i++) {
        read_source(&walk, arena_format(arena, "%s/__init__.py", walk.modules.items[i]));
        read_source(&walk, arena_format(arena, "%s.py", walk.modules.items[i]));
    }
    return map_get(&walk.seen, arena_slice(arena, name, strcspn(name, "."))) != NULL;
}
