/* A project's code shows which framework it uses, where its list of packages does not. */
#include "inputs/project.h"
#include "packaging/source_archive.h"
#include "tables/framework.h"

enum {
    FILE_LIMIT = 3000,
    SIZE_LIMIT_BYTES = 1 << 20
};

static bool imports(const char *line, const char *module)
{
    const char *name =
        text_after(line, "import ") ? text_after(line, "import ") : text_after(line, "from ");
    const char *rest = name ? text_after(name, module) : NULL;
    return rest && (!*rest || strchr(" .,;", *rest));
}

/* Code that imports compat.v1 keeps the old names on purpose. */
static const char *find_old_name(const char *line, bool has_compat)
{
    static const char *const names[] = { "tf.contrib",
                                         "tensorflow.contrib",
                                         "tf.Session(",
                                         "tf.placeholder(",
                                         "tf.variable_scope(",
                                         "tf.app.",
                                         NULL };
    for (const char *const *name = names; *name; name++) {
        const char *at = strstr(line, *name);
        if (at && !memchr(line, '#', (size_t)(at - line)) &&
            (!has_compat || text_ends(*name, "contrib")))
            return *name;
    }
    return NULL;
}

static void read_file(struct project *project, const char *path)
{
    auto_arena struct arena *arena = arena_new();
    const char *text = file_read_or_empty(arena, file_size(path) > 0 ? path : "", SIZE_LIMIT_BYTES);
    struct texts lines = texts_split(arena, text, "\r\n"), seen = { 0 };
    bool has_compat = strstr(text, "compat.v1") || strstr(text, "compat import v1");
    LIST_EACH (line, &lines) {
        for (const struct framework *framework = frameworks; framework->name; framework++) {
            if (imports(line + strspn(line, " \t"), framework->name) &&
                !texts_have(&seen, framework->name))
                LIST_ADD(arena, &seen, framework->name);
        }
        const char *old = project->code.tensorflow_1 ? NULL : find_old_name(line, has_compat);
        if (old)
            project->code.tensorflow_1 = arena_format(
                project->arena, "%.*s in %s", (int)strlen(old) - !text_ends(old, "b"), old, path);
    }
    LIST_EXTEND(project->arena, &project->code.imports, &seen);
}

void project_read_code(struct project *project, const char *folder, bool is_deep)
{
    auto_arena struct arena *arena = arena_new();
    struct texts paths =
        is_deep ? source_archive_list(arena, folder) : folder_list_or_empty(arena, folder);
    size_t count = 0;
    LIST_EACH (path, &paths) {
        if (text_ends(path, ".py") && count++ < FILE_LIMIT)
            read_file(project, text_equal(folder, ".")
                                   ? path
                                   : arena_format(arena, "%s%s%s", folder,
                                                  text_ends(folder, "/") ? "" : "/", path));
    }
}
