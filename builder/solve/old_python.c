/* uv reads only the lower bound of a release's Requires-Python. Releases for both Python 2 and 3
 * exclude the early 3.x one by one, so for those targets pip gives a second opinion. */
#include "common/versions.h"
#include "packaging/pypi.h"
#include "solve/solver_settings.h"

#define FIRST_PYTHON_NOT_ASKED "3.8"

const char *solve_find_refused(struct solve *solve, const struct locked_packages *pins)
{
    struct arena *arena = solve->arena;
    auto_error struct error ignored = { 0 };
    const char *python = lock_python(solve->lock)->version;
    struct process process = { .folder = solve->scratch };
    struct texts lines = { 0 };
    if (version_compare(python, FIRST_PYTHON_NOT_ASKED) >= 0)
        return NULL;
    LIST_EACH (pin, pins) {
        const char *line = arena_format(arena, "%s==%s", pin->name, pin->version);
        if (text_ends(pin->file, "-any.whl") && !pin->index && !pin->links &&
            !solve_find_earlier(solve, pin) &&
            !map_get(solve->answers, arena_format(arena, "%s %s", python, line)))
            LIST_ADD(arena, &lines, line);
    }
    LIST_EXTEND(arena, &process.argv, &solve->solvers.pip);
    texts_add_all(arena, &process.argv, "download", "--no-deps", "--no-cache-dir", "--no-input",
                  "--disable-pip-version-check", "--only-binary=:all:", "--python-version", python,
                  "--dest", "pure", NULL);
    LIST_EXTEND(arena, &process.argv, &lines);
    LIST_ADD(arena, &process.environment, arena_format(arena, "TMPDIR=%s", solve->scratch));
    if (lines.count == 0 || solver_settings_for_pip(solve, &process, &ignored) < 0)
        return NULL;
    process_run(arena, &process, &ignored);
    const char *messages = process.messages ? process.messages : "";
    LIST_EACH (line, &lines) {
        const char *project = pypi_project(arena, line);
        if (strstr(messages, "a different") &&
            (strstr(messages, arena_format(arena, "found for %s\n", line)) ||
             strcasestr(messages, arena_format(arena, "Package '%s' requires", project))))
            return arena_format(arena, "%s!=%s", project, line + strlen(project) + 2);
        map_put(arena, solve->answers, arena_format(arena, "%s %s", python, line), line);
    }
    return NULL;
}
