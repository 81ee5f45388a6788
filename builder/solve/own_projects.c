#include "solve/own_projects.h"

#include "base/hash.h"
#include "base/url.h"
#include "packaging/requires_dist.h"
#include "packaging/source_archive.h"
#include "solve/source_needs.h"

int own_project_archive(const struct solve *solve, const struct locked_package *project,
                        const char **path, struct error *err)
{
    const char *location = project->location;
    *path = arena_format(solve->arena, "%s/code-%s.tar", solve->scratch,
                         hash_bytes(location, strlen(location)).hex);
    return file_exists(*path) ? 0 : source_archive_of_code(location, *path, err);
}

/* The directory is out of reach, and a bundle has kept its wheel. */
static int read_wheel(struct solve *solve, const struct locked_package *project,
                      struct pairs *lines, struct error *err)
{
    auto_buffer struct buffer metadata = { 0 };
    if (solve_read_metadata(project->location, &metadata, err) < 0)
        return error_wrap(err, "%s", project->location);
    struct texts found =
        requires_dist_list(solve->arena, buffer_text(&metadata),
                           &recipe_find_file(solve->recipe, project->name)->extras);
    LIST_EACH (line, &found)
        LIST_ADD(solve->arena, lines, ARENA_NEW(solve->arena, struct pair, project->name, line));
    return 0;
}

static int read_folder(struct solve *solve, const struct lock *lock, struct locked_package *project,
                       struct pairs *lines, const struct json **findings, struct error *err)
{
    struct json *needs = NULL;
    if (solve_read_source(solve, lock, project, findings, err) < 0 ||
        solve_inspect_source(solve, project, &needs, err) < 0)
        return -1;
    *lines = solve_found_lines(solve->arena, *findings);
    const char *text = json_print_compact(solve->arena, needs);
    project->built_with = arena_copy(solve->arena, hash_bytes(text, strlen(text)).hex);
    return 0;
}

int own_project_read(struct solve *solve, const struct lock *lock, struct locked_package *project,
                     struct pairs *lines, const struct json **findings, struct error *err)
{
    struct texts requires = { 0 };
    if (file_is_folder(project->location)
            ? read_folder(solve, lock, project, lines, findings, err) < 0
            : read_wheel(solve, project, lines, err) < 0)
        return -1;
    LIST_EACH (line, lines) {
        if (*line->value != '-')
            LIST_ADD(solve->arena, &requires, url_redact(solve->arena, line->value));
    }
    texts_sort(&requires);
    project->requires = texts_distinct(solve->arena, &requires);
    return 0;
}

/* Offline, nothing could be solved anyway, and the build checks the wheel's requirements. So a lock
 * is then not doubted where only a solver, or the target's Python, would tell. */
static bool can_be_compared(const struct solve *solve, const struct locked_package *locked,
                            const char *folder)
{
    auto_free char *script = text_format("%s/setup.py", folder);
    return file_is_folder(folder) && !(solve->offline && (locked->sha256 || file_exists(script)));
}

int own_projects_are_locked(struct solve *solve, const struct lock *lock, struct error *err)
{
    LIST_EACH (project, &solve->direct) {
        if (!locked_package_is_project(project))
            continue;
        const struct locked_package *locked = lock_find_direct(lock, project->name);
        struct locked_package now = *project;
        if (!locked)
            return 0;
        if (!can_be_compared(solve, locked, project->location))
            continue;
        if (own_project_read(solve, lock, &now, &(struct pairs){ 0 },
                             &(const struct json *){ NULL }, err) < 0)
            return -1;
        if (!locked_package_is_same(locked, &now))
            return 0;
    }
    return 1;
}
