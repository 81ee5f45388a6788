#include "recipe/lock_changes.h"

#include "recipe/secrets.h"

/* The origin counts too, because conda's tzdata and PyPI's are different packages. Two sources may
 * be built with different releases of one tool. */
static const struct locked_package *find_counterpart(const struct locked_packages *others,
                                                     const struct locked_package *package)
{
    const struct locked_package *found = NULL;
    LIST_EACH (other, others) {
        if (text_equal(other->name, package->name) &&
            (other->kind->origin == ORIGIN_CONDA) == (package->kind->origin == ORIGIN_CONDA) &&
            (other->kind->content == CONTENT_ENGINE) ==
                (package->kind->content == CONTENT_ENGINE) &&
            (locked_package_is_same(other, package) ||
             (!found &&
              (!package->builds.count || texts_have(&other->builds, package->builds.items[0])))))
            found = other;
    }
    return found;
}

static int compare_changes(const void *left, const void *right)
{
    const struct locked_package *a = ((const struct lock_change *)left)->locked,
                                *b = ((const struct lock_change *)right)->locked;
    int order = strcmp(a->name, b->name);
    return order ? order : (int)(a->kind - b->kind);
}

/* Pairs each package with its counterpart, changed or not. */
static void add_pairs(struct arena *arena, const struct locked_packages *old,
                      const struct locked_packages *new, const char *role,
                      struct lock_changes *pairs)
{
    struct map paired = { 0 };
    LIST_EACH (package, new) {
        const struct locked_package *counterpart = find_counterpart(old, package);
        LIST_ADD(arena, pairs,
                 ARENA_NEW(arena, struct lock_change, counterpart, package, package, role));
        if (counterpart)
            map_put(arena, &paired, counterpart->file, counterpart);
    }
    LIST_EACH (package, old) {
        if (!map_get(&paired, package->file))
            LIST_ADD(arena, pairs,
                     ARENA_NEW(arena, struct lock_change, package, NULL, package, role));
    }
}

static struct lock_changes select_pairs(struct arena *arena, const struct lock *old,
                                        const struct lock *new, bool are_same)
{
    struct lock_changes pairs = { 0 }, selected = { 0 };
    add_pairs(arena, &old->packages, &new->packages, NULL, &pairs);
    add_pairs(arena, &old->compilers, &new->compilers, "compiler", &pairs);
    add_pairs(arena, &old->build_requirements, &new->build_requirements, "build requirement",
              &pairs);
    LIST_EACH (pair, &pairs) {
        if ((pair->old && pair->new &&locked_package_is_same(pair->old, pair->new)) == are_same)
            LIST_ADD(arena, &selected, pair);
    }
    list_sort(&selected.untyped, compare_changes);
    return selected;
}

struct lock_changes lock_changes(struct arena *arena, const struct lock *old,
                                 const struct lock *new)
{
    return select_pairs(arena, old, new, false);
}

const char *lock_changes_text(struct arena *arena, const struct lock_changes *changes)
{
    auto_buffer struct buffer text = { 0 };
    LIST_EACH (change, changes) {
        const struct locked_package *old = change->old, *new = change->new;
        if (!old || !new)
            buffer_format(&text, "  %c %s %s", new ? '+' : '-', change->locked->name,
                          change->locked->version);
        else if (old->commit && new->commit && !text_equal(old->commit, new->commit))
            buffer_format(&text, "  ~ %s commit %.12s -> %.12s", new->name, old->commit,
                          new->commit);
        else if (!text_equal(old->version, new->version))
            buffer_format(&text, "  ~ %s %s -> %s", new->name, old->version, new->version);
        else if (old->folder || new->folder)
            buffer_format(&text, "  ~ %s %s: its requirements are read anew", new->name,
                          new->version);
        else if (!text_equal(old->file, new->file))
            buffer_format(&text, "  ~ %s %s -> %s", new->name, old->file, new->file);
        else
            buffer_format(&text, "  ~ %s %s: other content, sha256 %.12s -> %.12s", new->name,
                          new->version, old->sha256, new->sha256);
        if (change->role)
            buffer_format(&text, " (%s)", change->role);
        else if ((!old || !new) && change->locked->kind->origin == ORIGIN_CONDA)
            buffer_format(&text, " (conda)");
        buffer_format(&text, "\n");
    }
    return arena_copy(arena, buffer_text(&text));
}

void lock_changes_add_json(struct json *object, const struct lock_changes *changes)
{
    struct json *rows = json_add_array(object, "changes");
    LIST_EACH (change, changes) {
        struct json *row = json_add_object(rows, NULL);
        json_add_text(row, "name", change->locked->name);
        json_add_text(row, "kind", change->locked->kind->name);
        json_add_text(row, "role", change->role);
        json_add_text(row, "from", change->old ? change->old->version : NULL);
        json_add_text(row, "to", change->new ? change->new->version : NULL);
    }
}

static const char *print_value(struct arena *arena, const struct json *value)
{
    return json_text(value) ? json_text(value) : json_print_compact(arena, value);
}

/* Gives one line for a plain value, or one for each item of a list or map. */
static struct texts lines_of(struct arena *arena, const char *label, const struct json *value)
{
    struct texts lines = { 0 };
    if (value && json_type(value) != JSON_ARRAY && json_type(value) != JSON_OBJECT)
        LIST_ADD(arena, &lines, arena_format(arena, "%s: %s", label, print_value(arena, value)));
    JSON_EACH (item, value) {
        const char *key = json_key(item) ? arena_format(arena, "%s = ", json_key(item)) : "";
        LIST_ADD(arena, &lines,
                 arena_format(arena, "%s: %s%s", label, key, print_value(arena, item)));
    }
    return lines;
}

/* Adds the lines of `one` that `other` lacks. If only their order differs, the whole list counts.
 */
static void add_only_in(struct arena *arena, const char *prefix, const struct json *one,
                        const struct json *other, struct texts *found)
{
    static const char *const skipped[] = { "format", "recipe", "recipe_sha256", "own_sha256",
                                           NULL };
    JSON_EACH (member, one) {
        if (text_matches_any(json_key(member), skipped))
            continue;
        const char *label = arena_format(arena, "%s%s", prefix, json_key(member));
        struct texts own = lines_of(arena, label, member),
                     others = lines_of(arena, label, json_get(other, json_key(member)));
        size_t before = found->count;
        LIST_EACH (line, &own) {
            if (!texts_have(&others, line))
                LIST_ADD(arena, found, line);
        }
        if (found->count == before && own.count == others.count &&
            !text_equal(texts_join(arena, &own, "\n"), texts_join(arena, &others, "\n")))
            LIST_ADD(arena, found,
                     arena_format(arena, "%s: %s", label, print_value(arena, member)));
    }
}

static void compare_documents(struct arena *arena, const char *prefix, const struct json *old,
                              const struct json *new, struct line_changes *changes)
{
    add_only_in(arena, prefix, old, new, &changes->removed);
    add_only_in(arena, prefix, new, old, &changes->added);
}

struct line_changes recipe_changes(struct arena *arena, const struct recipe *old,
                                   const struct recipe *new)
{
    struct line_changes changes = { 0 };
    compare_documents(arena, "", recipe_to_whole_json(arena, secrets_hide_variables(arena, old)),
                      recipe_to_whole_json(arena, secrets_hide_variables(arena, new)), &changes);
    return changes;
}

static const struct json *heading_of(struct arena *arena, const struct lock *lock)
{
    struct lock copy = *lock;
    copy.framework = NULL;
    copy.packages = copy.compilers = copy.build_requirements = (struct locked_packages){ 0 };
    struct json *heading = lock_to_json(arena, &copy);
    const struct framework *framework = lock_framework(lock).framework;
    json_add_text(heading, "framework", framework ? framework->name : NULL);
    return heading;
}

struct line_changes lock_other_changes(struct arena *arena, const struct lock *old,
                                       const struct lock *new)
{
    struct line_changes changes = { 0 };
    struct json *entries = json_add_array(json_new(arena), "entries");
    struct lock left = *old, right = *new;
    /* What an older format does not tell is no difference. All such locks are for one platform. */
    if (!old->recipe || !new->recipe) {
        left = *lock_undescribed(arena, old);
        right = *lock_undescribed(arena, new);
    }
    left.framework = old->framework;
    right.framework = new->framework;
    left.platform = platform_stored(old->platform)->machine;
    right.platform = platform_stored(new->platform)->machine;
    compare_documents(arena, "", heading_of(arena, &left), heading_of(arena, &right), &changes);
    struct lock_changes same = select_pairs(arena, &left, &right, true);
    LIST_EACH (pair, &same)
        compare_documents(arena, arena_format(arena, "%s ", pair->locked->name),
                          lock_add_package_json(entries, pair->old),
                          lock_add_package_json(entries, pair->new), &changes);
    return changes;
}

const char *line_changes_text(struct arena *arena, const struct line_changes *changes)
{
    auto_buffer struct buffer text = { 0 };
    LIST_EACH (line, &changes->removed)
        buffer_format(&text, "  - %s\n", line);
    LIST_EACH (line, &changes->added)
        buffer_format(&text, "  + %s\n", line);
    return arena_copy(arena, buffer_text(&text));
}
