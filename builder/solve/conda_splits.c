/* conda-forge moves a package's library into one called libNAME, as with sqlite. Nothing tells a
 * solver that a release from before then has the same files. */
#include "common/versions.h"
#include "packaging/pypi.h"
#include "solve/adjust.h"

static bool depends_on(struct arena *arena, const struct json *record, const char *name)
{
    JSON_EACH (need, json_get(record, "depends")) {
        if (json_text(need) &&
            text_equal(pypi_project(arena, json_text(need)), pypi_project(arena, name)))
            return true;
    }
    return false;
}

/* Returns the first release of `name` that leaves its library to `library`, or NULL. */
static const char *find_split(struct solve *solve, const char *name, const char *library)
{
    const char *first = NULL;
    struct texts names = texts_split(solve->arena, name, " ");
    const struct json *builds = solve_list_builds(solve, &names);
    JSON_EACH (build, builds) {
        const char *version = json_get_text(build, "version");
        if (version && depends_on(solve->arena, build, library) &&
            (!first || version_compare(version, first) < 0))
            first = version;
    }
    return first;
}

bool adjust_avoid_unsplit(struct solve *solve)
{
    const struct json *records = solve->conda_records;
    struct texts *limits = &solve->adjustments.conda_limits;
    struct arena *arena = solve->arena;
    struct map versions = { 0 };
    size_t before = limits->count;
    JSON_EACH (record, records) {
        if (json_get_text(record, "name"))
            map_put(arena, &versions, json_get_text(record, "name"),
                    json_get_text(record, "version"));
    }
    JSON_EACH (record, records) {
        const char *name = json_get_text(record, "name"),
                   *version = json_get_text(record, "version"),
                   *library = arena_format(arena, "lib%s", name ? name : ""),
                   *other = map_get(&versions, library);
        if (!name || !version || !other || version_compare(version, other) >= 0 ||
            depends_on(arena, record, library))
            continue;
        const char *first = find_split(solve, name, library);
        if (!first || version_compare(version, first) >= 0)
            continue;
        const char *limit = arena_format(arena, "%s >=%s", name, first);
        if (!texts_have(limits, limit))
            LIST_ADD(arena, limits, limit);
    }
    return limits->count > before;
}
