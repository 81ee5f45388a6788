/* Some wheels expect a library of the host's, which a cluster's nodes may lack. The table of names
 * says which conda package has it. */
#include "common/versions.h"
#include "packaging/names_table.h"
#include "packaging/pypi.h"
#include "solve/solve.h"

static void need(struct solve *solve, const struct locked_package *pin, const char *library)
{
    struct arena *arena = solve->arena;
    const char *name = pypi_project(arena, library);
    LIST_EACH (wish, &solve->libraries_wanted) {
        if (text_equal(wish->key, library))
            return;
    }
    if (solve_omits(solve, name) || lock_find(solve->lock, name))
        return;
    LIST_ADD(arena, &solve->libraries, library);
    LIST_ADD(arena, &solve->libraries_wanted,
             ARENA_NEW(arena, struct pair, library,
                       arena_format(arena, "%s %s", pin->name, pin->version)));
}

bool solve_add_libraries(struct solve *solve, const struct locked_packages *pins)
{
    const struct json *table = names_table_load();
    const struct lock wheels = { .packages = *pins };
    size_t before = solve->libraries.count;
    JSON_EACH (row, json_get(table, "links")) {
        const struct locked_package *pin = lock_find(&wheels, json_key(row));
        const struct json *until = json_first(row), *library = json_next(until);
        const char *rival = json_text(json_next(library));
        if (pin && version_compare(pin->version, json_text(until)) < 0 &&
            !(rival && lock_find(solve->lock, rival)))
            need(solve, pin, json_text(library));
    }
    JSON_EACH (row, json_get(table, "loads")) {
        const struct locked_package *pin = lock_find(&wheels, json_key(row));
        if (pin && !strstr(pin->file, "-manylinux"))
            need(solve, pin, json_text(row));
    }
    return solve->libraries.count > before;
}

bool solve_drop_libraries(struct solve *solve, const char *complaint)
{
    struct texts rest = { 0 };
    LIST_EACH (library, &solve->libraries) {
        if (!strstr(complaint, pypi_project(solve->arena, library)))
            LIST_ADD(solve->arena, &rest, library);
    }
    bool is_changed = rest.count < solve->libraries.count;
    solve->libraries = rest;
    return is_changed;
}

void solve_explain_libraries(struct solve *solve)
{
    LIST_EACH (wish, &solve->libraries_wanted) {
        if (texts_have(&solve->libraries, wish->key))
            solve_note(solve, "conda's %s is added, because %s needs it", wish->key, wish->value);
        else
            log_warning("%s needs conda's %s, which cannot be installed with the rest, so the host "
                        "must have it; name it under \"conda\" to see why",
                        wish->value, wish->key);
    }
}
