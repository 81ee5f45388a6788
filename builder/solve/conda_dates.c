/* micromamba cannot solve as of a date. So each package that the recipe names without a version is
 * limited to its newest release by then. */
#include <time.h>

#include "common/versions.h"
#include "packaging/pypi.h"
#include "solve/solver_settings.h"

const struct json *solve_list_builds(struct solve *solve, const struct texts *names)
{
    struct arena *arena = solve->arena;
    const char *key = texts_join(arena, names, " ");
    struct json *answer = map_get(&solve->cache->conda_builds, key);
    struct process process = { 0 };
    texts_add_all(arena, &process.argv, solve->solvers.micromamba, "search", "--json", "--platform",
                  solve->recipe->platform->conda_subdir, "--root-prefix", solve->solver_folder,
                  NULL);
    LIST_EXTEND(arena, &process.argv, names);
    if (!answer && names->count &&
        solver_settings_for_micromamba(solve, &process, IGNORE_ERROR) == 0 &&
        process_run(arena, &process, IGNORE_ERROR) == 0)
        json_parse_large(arena, "", (struct bytes){ process.output, process.output_size }, &answer,
                         IGNORE_ERROR);
    map_put(arena, &solve->cache->conda_builds, key, answer);
    return json_get(json_get(answer, "result"), "pkgs");
}

/* Returns the newest version by then, or else the earliest. */
static const char *version_by(const struct json *builds, const char *name, const char *day)
{
    struct tm parts = { 0 };
    const char *newest = NULL, *earliest = NULL;
    strptime(day, "%F", &parts);
    parts.tm_mday++;
    time_t end = timegm(&parts);
    JSON_EACH (build, builds) {
        const char *version = json_get_text(build, "version");
        if (!version || !text_equal(json_get_text(build, "name"), name))
            continue;
        if (!earliest || version_compare(version, earliest) < 0)
            earliest = version;
        if (json_count(json_get(build, "timestamp")) < end &&
            (!newest || version_compare(version, newest) > 0))
            newest = version;
    }
    return newest ? newest : earliest;
}

struct texts solve_date_conda(struct solve *solve)
{
    /* These serve every Python alike. */
    static const char *const timeless[] = { "python",     "pip",     "setuptools", "wheel",
                                            "libstdcxx*", "libgcc*", "tzdata",     NULL };
    struct arena *arena = solve->arena;
    struct texts names = { 0 }, limits = { 0 };
    LIST_EACH (spec, &solve->recipe->conda) {
        const char *name = arena_slice(arena, spec, strcspn(spec, " =<>!~"));
        bool is_kept =
            lock_find(&(struct lock){ .packages = solve->kept }, pypi_project(arena, name)) &&
            !solve_names(solve, &solve->adjustments.conda_given_up, name);
        if (!solve->recipe->as_of || text_matches(spec, "*[!<>!]=*") ||
            text_matches_any(name, timeless) || nvidia_component_of(name, false) || is_kept)
            continue;
        LIST_ADD(arena, &names, name);
    }
    const struct json *builds = solve_list_builds(solve, &names);
    LIST_EACH (name, &names) {
        const char *version = version_by(builds, name, solve->recipe->as_of);
        if (version)
            LIST_ADD(arena, &limits, arena_format(arena, "%s <=%s", name, version));
    }
    return limits;
}
