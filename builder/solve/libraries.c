/* Some wheels expect a library of the host's, which a cluster's nodes may lack. The table of names
 * says which conda package has it. */
#include "common/versions.h"
#include "packaging/names_table.h"
#include "packaging/pypi.h"
#include "solve/adjust.h"

static void need(struct solve *solve, const struct locked_package *pin, const char *library)
{
    struct arena *arena = solve->arena;
    const char *name = pypi_project(arena, library);
    LIST_EACH (wish, &solve->adjustments.libraries_wanted) {
        if (text_equal(wish->key, library))
            return;
    }
    if (solve_omits(solve, name) || lock_find(solve->lock, name))
        return;
    LIST_ADD(arena, &solve->adjustments.libraries, library);
    LIST_ADD(arena, &solve->adjustments.libraries_wanted,
             ARENA_NEW(arena, struct pair, library,
                       arena_format(arena, "%s %s", pin->name, pin->version)));
}

static bool is_left_to_site(const struct solve *solve, const struct locked_package *pin)
{
    LIST_EACH (pair, &solve->recipe->optional) {
        if (strstr(pair->key, arena_format(solve->arena, "/%s/", pin->name)))
            return true;
    }
    return false;
}

bool adjust_add_libraries(struct solve *solve)
{
    const struct json *table = names_table_load();
    const struct lock wheels = { .packages = solve->pins };
    size_t before = solve->adjustments.libraries.count;
    JSON_EACH (row, json_get(table, "links")) {
        const struct locked_package *pin = lock_find(&wheels, json_key(row));
        const struct json *until = json_first(row), *library = json_next(until);
        const char *rival = json_text(json_next(library));
        if (pin && version_compare(pin->version, json_text(until)) < 0 &&
            !(rival && lock_find(solve->lock, rival)) && !is_left_to_site(solve, pin))
            need(solve, pin, json_text(library));
    }
    JSON_EACH (row, json_get(table, "loads")) {
        const struct locked_package *pin = lock_find(&wheels, json_key(row));
        if (pin && !strstr(pin->file, "-manylinux"))
            need(solve, pin, json_text(row));
    }
    return solve->adjustments.libraries.count > before;
}

/* A library that nobody asked for stands in the way neither of a lock, nor of its pins. */
bool adjust_give_up_libraries(struct solve *solve)
{
    struct texts rest = { 0 };
    LIST_EACH (library, &solve->adjustments.libraries) {
        if (!solve_names(solve, &solve->complaint.projects, library))
            LIST_ADD(solve->arena, &rest, library);
    }
    if (rest.count == solve->adjustments.libraries.count)
        return false;
    solve->adjustments.libraries = rest;
    solve->adjustments.conda_given_up = (struct texts){ 0 };
    return true;
}
