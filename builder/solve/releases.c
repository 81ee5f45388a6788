#include "solve/releases.h"

#include "common/versions.h"
#include "packaging/pypi.h"
#include "packaging/wheel_tags.h"
#include "solve/uv.h"

enum {
    LIST_TRIES = 10 /* Each run of uv names only one line that it cannot meet. */
};

static bool ask(const struct solve *solve, struct release_query query, const struct texts *lines,
                struct pylock_packages *found, struct complaint *complaint)
{
    struct uv_request request = { query.python, query.glibc, query.day, .lines = *lines };
    LIST_EACH (line, lines)
        LIST_ADD(solve->arena, &request.unread, pypi_project(solve->arena, line));
    texts_add_all(solve->arena, &request.options, "--no-deps", "--resolution",
                  query.oldest ? "lowest" : "highest",
                  query.needs_wheel ? "--only-binary=:all:" : NULL, NULL);
    return uv_compile(solve, &request, found, complaint, IGNORE_ERROR) == 0;
}

const struct pylock_package *releases_find(const struct solve *solve, struct release_query query,
                                           const char *line)
{
    struct texts lines = { 0 };
    struct pylock_packages found = { 0 };
    LIST_ADD(solve->arena, &lines, line);
    return ask(solve, query, &lines, &found, &(struct complaint){ 0 }) && found.count
               ? found.items[0]
               : NULL;
}

const char *releases_offer_glibc(const struct solve *solve, const char *name, const char *version)
{
    struct arena *arena = solve->arena;
    struct release_query query = { lock_python(solve->lock)->version, "2.99", .needs_wheel = true };
    const struct pylock_package *wheel =
        releases_find(solve, query, arena_format(arena, "%s==%s", name, version));
    int minor = wheel ? wheel_tags_glibc_minor(wheel->file->name) : 0;
    if (minor <= version_part(solve->recipe->glibc, 1))
        return "";
    return arena_format(arena,
                        solve->plan ? ". If your nodes have it, --glibc %s takes the wheel"
                                    : ". If your nodes have it, \"glibc\": \"%s\" takes the wheel",
                        uv_glibc_for(arena, minor));
}

int releases_count_wheels(const struct solve *solve, struct release_query query,
                          const struct texts *lines)
{
    struct pylock_packages found = { 0 };
    int count = 0;
    if (!ask(solve, query, lines, &found, &(struct complaint){ 0 }))
        return -1;
    LIST_EACH (package, &found)
        count += !package->is_source;
    return count;
}

struct pylock_packages releases_list(const struct solve *solve, struct release_query query,
                                     const struct texts *lines)
{
    struct pylock_packages found = { 0 };
    struct complaint complaint;
    struct texts rest = *lines;
    for (int tries = 0; tries < LIST_TRIES && rest.count; tries++) {
        if (ask(solve, query, &rest, &found, &complaint) || complaint.projects.count == 0)
            break;
        struct texts asked = rest;
        rest = (struct texts){ 0 };
        LIST_EACH (line, &asked) {
            if (!texts_have(&complaint.projects, pypi_project(solve->arena, line)))
                LIST_ADD(solve->arena, &rest, line);
        }
    }
    return found;
}

bool releases_install(const struct solve *solve, struct release_query query, const char *line,
                      const char *folder)
{
    struct uv_request request = { query.python, .glibc = query.glibc };
    LIST_ADD(solve->arena, &request.lines, line);
    return uv_install(solve, &request, folder, IGNORE_ERROR) == 0;
}
