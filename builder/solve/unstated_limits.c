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
    auto_error struct error ignored = { 0 };
    struct requirement releases, need;
    if (requirement_parse(arena, json_key(row), &releases, &ignored) < 0)
        return false;
    limit->by = find(packages, releases.project);
    if (!limit->by || !requirement_allows(&releases, limit->by->version))
        return false;
    limit->line = json_text(row);
    if (text_ends(limit->line, "=="))
        limit->line =
            arena_format(arena, "%s%d.%d.*", limit->line, version_part(limit->by->version, 0),
                         version_part(limit->by->version, 1));
    if (requirement_parse(arena, limit->line, &need, &ignored) < 0)
        return false;
    limit->on = find(packages, need.project);
    limit->is_met = limit->on && requirement_allows(&need, limit->on->version);
    return limit->on;
}

bool unstated_limits_add(struct solve *solve, const struct pylock_packages *packages)
{
    struct adjustments *adjustments = solve->adjustments;
    size_t before = adjustments->limits.count;
    JSON_EACH (row, json_get(names_table_load(), "unstated_limits")) {
        struct limit limit;
        if (read_row(solve->arena, row, packages, &limit) && !limit.is_met &&
            !texts_have(&adjustments->limits_tried, limit.line)) {
            LIST_ADD(solve->arena, &adjustments->limits, limit.line);
            LIST_ADD(solve->arena, &adjustments->limits_tried, limit.line);
        }
    }
    return adjustments->limits.count > before;
}

bool unstated_limits_give_way(struct solve *solve)
{
    struct texts *limits = &solve->adjustments->limits;
    if (limits->count == 0)
        return false;
    limits->items[--limits->count] = NULL;
    return true;
}

void unstated_limits_explain(struct solve *solve, const struct pylock_packages *packages)
{
    JSON_EACH (row, json_get(names_table_load(), "unstated_limits")) {
        struct limit limit;
        if (!read_row(solve->arena, row, packages, &limit))
            continue;
        if (!limit.is_met)
            log_warning("%s %s needs %s without saying so, but only %s fits the rest; take "
                        "another %s, or another Python",
                        limit.by->name, limit.by->version, limit.line, limit.on->version,
                        limit.by->name);
        else if (texts_have(&solve->adjustments->limits, limit.line))
            solve_note(solve, "%s is %s, because %s %s needs %s without saying so", limit.on->name,
                       limit.on->version, limit.by->name, limit.by->version, limit.line);
    }
}
