#include "solve/releases.h"

#include "packaging/pypi.h"
#include "solve/uv.h"

static bool ask(const struct solve *solve, struct release_query query, const struct texts *lines,
                struct pylock_packages *found)
{
    struct complaint complaint;
    struct uv_request request = { query.python, query.glibc, query.day, .lines = *lines };
    LIST_EACH (line, lines)
        LIST_ADD(solve->arena, &request.unread, pypi_project(solve->arena, line));
    texts_add_all(solve->arena, &request.options, "--no-deps", "--resolution",
                  query.oldest ? "lowest" : "highest",
                  query.needs_wheel ? "--only-binary=:all:" : NULL, NULL);
    return uv_compile(solve, &request, found, &complaint, IGNORE_ERROR) == 0;
}

const struct pylock_package *releases_find(const struct solve *solve, struct release_query query,
                                           const char *line)
{
    struct texts lines = { 0 };
    struct pylock_packages found = { 0 };
    LIST_ADD(solve->arena, &lines, line);
    return ask(solve, query, &lines, &found) && found.count ? found.items[0] : NULL;
}

int releases_count_wheels(const struct solve *solve, struct release_query query,
                          const struct texts *lines)
{
    struct pylock_packages found = { 0 };
    int count = 0;
    if (!ask(solve, query, lines, &found))
        return -1;
    LIST_EACH (package, &found)
        count += !package->is_source;
    return count;
}

const char *releases_target_glibc(struct arena *arena, int minor)
{
    /* uv knows no target from 2.18 to 2.27, nor 2.29 or 2.30. */
    if (minor > 17 && minor < 31)
        minor = minor <= 28 ? 28 : 31;
    return arena_format(arena, "2.%d", minor);
}
