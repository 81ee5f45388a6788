/* Some releases stop working with a later release of what they require, and do not say so. The
 * table of names lists these limits. Each gives way if it cannot be met. */
#include "common/versions.h"
#include "packaging/names_table.h"
#include "packaging/requirement.h"
#include "solve/adjust.h"

struct limit {
    const char *line;
    const struct pylock_package *by, *on;
    bool is_met;
};

static const struct pylock_package *find(const struct pylock_packages *packages, const char *name)
{
    LIST_EACH (package, packages) {
        if (text_equal(package->name, name))
            return package;
    }
    return NULL;
}

/* Returns true if a row of the table concerns these packages. */
static bool read_row(struct arena *arena, const struct json *row,
                     const struct pylock_packages *packages, struct limit *limit)
{
    struct requirement releases, need;
    if (requirement_parse(arena, json_key(row), &releases, IGNORE_ERROR) < 0)
        return false;
    limit->by = find(packages, releases.project);
    if (!limit->by || !requirement_allows(&releases, limit->by->version))
        return false;
    limit->line = json_text(row);
    if (text_ends(limit->line, "=="))
        limit->line =
            arena_format(arena, "%s%d.%d.*", limit->line, version_part(limit->by->version, 0),
                         version_part(limit->by->version, 1));
    if (requirement_parse(arena, limit->line, &need, IGNORE_ERROR) < 0)
        return false;
    limit->on = find(packages, need.project);
    limit->is_met = limit->on && requirement_allows(&need, limit->on->version);
    return limit->on;
}

bool adjust_add_unstated_limits(struct solve *solve)
{
    bool is_changed = false;
    JSON_EACH (row, json_get(names_table_load(), "unstated_limits")) {
        struct limit limit;
        if (read_row(solve->arena, row, &solve->solution, &limit) && !limit.is_met)
            is_changed |= adjust_add_soft_limit(solve, limit.line);
    }
    return is_changed;
}

/* conda may bring the package unasked, as it does setuptools. */
bool adjust_limit_conda(struct solve *solve)
{
    struct arena *arena = solve->arena;
    struct pylock_packages packages = { 0 };
    struct texts *limits = &solve->adjustments.conda_limits;
    size_t before = limits->count;
    LIST_EACH (package, &solve->supplied)
        LIST_ADD(
            arena, &packages,
            ARENA_NEW(arena, struct pylock_package, package->name, .version = package->version));
    LIST_EXTEND(arena, &packages, &solve->solution);
    JSON_EACH (row, json_get(names_table_load(), "unstated_limits")) {
        struct limit limit;
        if (!read_row(arena, row, &packages, &limit) || limit.is_met ||
            !solve_supplies(solve, limit.on->name))
            continue;
        const char *pin =
            arena_format(arena, "%s %s", limit.on->name, limit.line + strlen(limit.on->name));
        if (!texts_have(limits, pin))
            LIST_ADD(arena, limits, pin);
    }
    return limits->count > before;
}

void adjust_explain_unstated_limits(struct solve *solve)
{
    JSON_EACH (row, json_get(names_table_load(), "unstated_limits")) {
        struct limit limit;
        if (!read_row(solve->arena, row, &solve->solution, &limit))
            continue;
        if (!limit.is_met)
            log_warning("%s %s needs %s without saying so, but only %s fits the rest; take "
                        "another %s, or another Python",
                        limit.by->name, limit.by->version, limit.line, limit.on->version,
                        limit.by->name);
        else if (texts_have(&solve->adjustments.soft_limits, limit.line))
            solve_note(solve, "%s is %s, because %s %s needs %s without saying so", limit.on->name,
                       limit.on->version, limit.by->name, limit.by->version, limit.line);
    }
}
