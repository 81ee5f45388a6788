#include "packaging/modules_table.h"

#include <pthread.h>

#include "base/embedded.h"
#include "packaging/names_table.h"
#include "packaging/pypi.h"
#include "tables/framework.h"

enum {
    TELLING_LENGTH = 4 /* A shorter name starts many packages' names by chance. */
};

static struct arena *own_arena;
static struct map by_module, by_project;

static void add(struct module_source source)
{
    struct module_source *row = arena_duplicate(own_arena, &source, sizeof(source));
    map_put(own_arena, &by_module, row->module, row);
    if (row->project)
        map_put(own_arena, &by_project, row->project, row);
}

static void load(void)
{
    auto_error struct error err = { 0 };
    struct json *table = NULL;
    own_arena = arena_new();
    if (json_parse(own_arena, "modules.json", embedded_find("table/modules.json"), &table, &err) <
        0)
        log_warning("%s", err.message);
    JSON_EACH (name, json_get(table, "same_name"))
        add((struct module_source){ json_text(name),
                                    .project = pypi_project(own_arena, json_text(name)) });
    JSON_EACH (row, json_get(table, "other_name"))
        add((struct module_source){ json_key(row), .project = json_text(row) });
    JSON_EACH (row, json_get(table, "elsewhere"))
        add((struct module_source){ json_key(row), .maker = json_text(json_first(row)),
                                    .elsewhere = json_text(json_next(json_first(row))) });
    JSON_EACH (name, json_get(table, "standard"))
        add((struct module_source){ json_text(name), .is_standard = true });
    JSON_EACH (release, json_get(table, "removed")) {
        JSON_EACH (name, release)
            add((struct module_source){ json_text(name), .is_standard = true,
                                        .removed_in = json_key(release) });
    }
}

static const struct module_source *look_up(const struct map *map, const char *key)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return map_get(map, key);
}

struct module_source modules_table_find(struct arena *arena, const char *module)
{
    char *name = arena_copy(arena, module);
    while (!look_up(&by_module, name) && strchr(name, '.'))
        *strrchr(name, '.') = '\0';
    const struct module_source *row = look_up(&by_module, name);
    return row ? *row : (struct module_source){ name, .is_standard = text_after(name, "__") };
}

bool modules_table_has_project(const char *project)
{
    return look_up(&by_project, project) || names_table_group(names_table_load(), project) ||
           framework_of_project(project);
}

/* Builds and forks of a project are mostly named after it, as dgl-cu110 is. */
static bool is_variant(const char *package, const char *name)
{
    static const char *const endings[] = { "",         "-cpu",      "-gpu",    "-cu[0-9]*",
                                           "-cuda*",   "-full",     "-fork",   "-nightly",
                                           "-binary",  "-headless", "-pypi",   "-python",
                                           "-pytorch", "-py",       "-legacy", NULL };
    const char *rest = text_after(package, name);
    return rest && text_matches_any(rest, endings);
}

bool modules_table_provides(const char *package, const struct module_source *source)
{
    auto_arena struct arena *arena = arena_new();
    const char *name = pypi_project(arena, source->module), *project = source->project;
    if (project && (is_variant(package, project) ||
                    names_table_matches(names_table_group(names_table_load(), project), package)))
        return true;
    if (source->elsewhere && text_equal(package, pypi_project(arena, source->elsewhere)))
        return true;
    if (!project && !source->elsewhere && strlen(name) >= TELLING_LENGTH &&
        text_after(package, name))
        return true;
    return is_variant(package, name) || text_equal(text_after(package, "py"), name) ||
           text_equal(text_after(package, "python-"), name) ||
           text_equal(text_after(package, "openai-"), name) ||
           (framework_named(name) && framework_of_project(package) == framework_named(name));
}

bool modules_table_is_provided(const struct texts *packages, const struct module_source *source)
{
    LIST_EACH (package, packages) {
        if (modules_table_provides(package, source))
            return true;
    }
    return false;
}
