#include "recipe/lock_changes.h"

/* The origin counts too, because conda's tzdata and PyPI's are different packages. */
static const struct locked_package *find_counterpart(const struct lock *lock,
                                                     const struct locked_package *package)
{
    LIST_EACH (other, &lock->packages) {
        if (text_equal(other->name, package->name) &&
            (other->kind->origin == ORIGIN_CONDA) == (package->kind->origin == ORIGIN_CONDA))
            return other;
    }
    return NULL;
}

static int compare_changes(const void *left, const void *right)
{
    const struct locked_package *a = ((const struct lock_change *)left)->locked,
                                *b = ((const struct lock_change *)right)->locked;
    int order = strcmp(a->name, b->name);
    return order ? order : (int)(a->kind - b->kind);
}

struct lock_changes lock_changes(struct arena *arena, const struct lock *old,
                                 const struct lock *new)
{
    struct lock_changes changes = { 0 };
    LIST_EACH (package, &new->packages) {
        const struct locked_package *counterpart = find_counterpart(old, package);
        if (!counterpart || !locked_package_is_same(counterpart, package))
            LIST_ADD(arena, &changes,
                     ARENA_NEW(arena, struct lock_change, counterpart, package, package));
    }
    LIST_EACH (package, &old->packages) {
        if (!find_counterpart(new, package))
            LIST_ADD(arena, &changes, ARENA_NEW(arena, struct lock_change, package, NULL, package));
    }
    list_sort(&changes.untyped, compare_changes);
    return changes;
}

const char *lock_changes_text(struct arena *arena, const struct lock_changes *changes)
{
    auto_buffer struct buffer text = { 0 };
    LIST_EACH (change, changes) {
        const struct locked_package *old = change->old, *new = change->new;
        if (!old || !new)
            buffer_format(&text, "  %c %s %s%s\n", new ? '+' : '-', change->locked->name,
                          change->locked->version,
                          change->locked->kind->origin == ORIGIN_CONDA ? " (conda)" : "");
        else if (old->commit && new->commit && !text_equal(old->commit, new->commit))
            buffer_format(&text, "  ~ %s commit %.12s -> %.12s\n", new->name, old->commit,
                          new->commit);
        else if (!text_equal(old->version, new->version))
            buffer_format(&text, "  ~ %s %s -> %s\n", new->name, old->version, new->version);
        else if (old->folder || new->folder)
            buffer_format(&text, "  ~ %s %s: its requirements are read anew\n", new->name,
                          new->version);
        else if (!text_equal(old->file, new->file))
            buffer_format(&text, "  ~ %s %s -> %s\n", new->name, old->file, new->file);
        else
            buffer_format(&text, "  ~ %s %s: other content, sha256 %.12s -> %.12s\n", new->name,
                          new->version, old->sha256, new->sha256);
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
        json_add_text(row, "from", change->old ? change->old->version : NULL);
        json_add_text(row, "to", change->new ? change->new->version : NULL);
    }
}
