/* uv reads only the lower bound of a release's Requires-Python, so pip reads the rest. A file that
 * has passed gets an empty mark in the store, and is not asked about again. */
#include "base/embedded.h"
#include "base/hash.h"
#include "solve/adjust.h"
#include "solve/solver_settings.h"

static const char *mark_of(const struct solve *solve, const struct locked_package *pin)
{
    const char *key = arena_format(solve->arena, "%s %s %s", solve->request->python, pin->file,
                                   pin->sha256 ? pin->sha256 : "");
    return arena_format(solve->arena, "%s/requires-python/%.32s", solve->solver_folder,
                        hash_bytes(key, strlen(key)).hex);
}

void adjust_read_requires_python(struct solve *solve)
{
    struct arena *arena = solve->arena;
    struct process process = { .folder = solve->scratch };
    struct locked_packages asked = { 0 };
    auto_buffer struct buffer lines = { 0 };
    auto_error struct error problem = { 0 };
    LIST_EACH (pin, &solve->pins) {
        /* A wheel for this one Python needs no check. */
        if (text_matches(pin->file, "*-cp3*-cp3*") || pin->links ||
            file_exists(mark_of(solve, pin)))
            continue;
        LIST_ADD(arena, &asked, pin);
        buffer_format(&lines, "%s %s %s\n", pin->name, pin->file,
                      pin->index ? registries_mirror(arena, &solve->registries, pin->index)
                                 : solve->registries.pypi.url.value);
    }
    if (asked.count == 0)
        return;
    texts_add_all(arena, &process.argv, solve->solvers.python, "-Bc",
                  embedded_find("host/read_requires_python.py").data, solve->request->python, NULL);
    process.input = bytes_of_text(buffer_text(&lines));
    if (solver_settings_for_pip(solve, &process, &problem) < 0 ||
        process_run(arena, &process, &problem) < 0) {
        log_warning("upper limits on Python were not checked: %s", problem.message);
        return;
    }
    solve->excluded = texts_split(arena, process.output, "\n");
    folder_create(arena_format(arena, "%s/requires-python", solve->solver_folder), IGNORE_ERROR);
    LIST_EACH (pin, &asked) {
        if (!solve_names(solve, &solve->excluded, pin->name))
            file_write(mark_of(solve, pin), bytes_of_text(""), IGNORE_ERROR);
    }
}

bool adjust_keep_requires_python(struct solve *solve)
{
    struct texts excluded = solve->excluded;
    LIST_EXTEND(solve->arena, &solve->adjustments.other_pythons, &excluded);
    solve->excluded = (struct texts){ 0 };
    return excluded.count > 0;
}
