/* uv reads only the lower bound of a release's Requires-Python, so pip reads the rest. */
#include "base/embedded.h"
#include "solve/adjust.h"
#include "solve/solver_settings.h"

static bool was_locked_for(const struct solve *solve, const struct locked_package *pin,
                           const char *python)
{
    const struct lock kept = { .packages = solve->kept };
    const struct locked_package *old = lock_find(&kept, pin->name);
    return old && text_equal(old->file, pin->file) && lock_python(&kept) &&
           text_equal(lock_python(&kept)->version, python);
}

bool adjust_keep_requires_python(struct solve *solve)
{
    struct arena *arena = solve->arena;
    const char *python = solve->request->python;
    struct process process = { .folder = solve->scratch };
    struct texts asked = { 0 };
    LIST_EACH (pin, &solve->pins) {
        const char *key = arena_format(arena, "%s %s", python, pin->file),
                   *index = solve->registries.pypi.url.value;
        /* A wheel for this one Python needs no check, nor does one that was locked for it. */
        if (text_matches(pin->file, "*-cp3*-cp3*") || pin->links ||
            map_get(&solve->cache->checked_files, key) || was_locked_for(solve, pin, python))
            continue;
        if (pin->index)
            index = registries_mirror(arena, &solve->registries, pin->index);
        LIST_ADD(arena, &asked, arena_format(arena, "%s %s %s", pin->name, pin->file, index));
    }
    texts_add_all(arena, &process.argv, solve->solvers.python, "-Bc",
                  embedded_find("host/read_requires_python.py").data, python, NULL);
    process.input = bytes_of_text(texts_join(arena, &asked, "\n"));
    auto_error struct error problem = { 0 };
    if (asked.count == 0)
        return false;
    if (solver_settings_for_pip(solve, &process, &problem) < 0 ||
        process_run(arena, &process, &problem) < 0) {
        log_warning("upper limits on Python were not checked: %s", problem.message);
        return false;
    }
    struct texts constraints = texts_split(arena, process.output, "\n");
    LIST_EXTEND(arena, &solve->adjustments.other_pythons, &constraints);
    LIST_EACH (pin, &solve->pins) {
        if (!solve_names(solve, &constraints, pin->name))
            map_put(arena, &solve->cache->checked_files,
                    arena_format(arena, "%s %s", python, pin->file), pin);
    }
    return constraints.count > 0;
}
