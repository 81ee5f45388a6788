#include "commands/table.h"
#include "recipe/lock_changes.h"

enum {
    LOCK_LIMIT_BYTES = 16 << 20
};

/* Either may be NULL. */
struct side {
    struct recipe *recipe;
    struct lock *lock;
};

static int load_side(struct arena *arena, const char *argument, struct side *side,
                     struct error *err)
{
    auto_error struct error ignored = { 0 };
    struct json *document = NULL;
    *side = (struct side){ 0 };
    if (file_size(argument) >= 0 &&
        json_read_file(arena, argument, LOCK_LIMIT_BYTES, &document, &ignored) == 0 &&
        json_get(document, "recipe_sha256"))
        return lock_parse(arena, argument, document, &side->lock, err);
    if (recipe_load(arena, argument, &side->recipe, err) < 0 ||
        lock_load_any(arena, side->recipe, &side->lock, err) < 0)
        return -1;
    if (!side->lock)
        log_warning("%s has no lock, so no files are compared", argument);
    else if (!lock_find_revision(arena, side->recipe, side->lock->recipe_sha256))
        log_warning("the lock of %s is stale", argument);
    return 0;
}

/* Gives one line for each value, and for each item of a list. */
static struct texts lines_of(struct arena *arena, const struct recipe *recipe)
{
    struct texts lines = { 0 };
    JSON_EACH (member, recipe_to_whole_json(arena, recipe)) {
        if (json_text(member))
            LIST_ADD(arena, &lines,
                     arena_format(arena, "%s: %s", json_key(member), json_text(member)));
        JSON_EACH (item, member)
            LIST_ADD(arena, &lines,
                     arena_format(arena, "%s: %s", json_key(member),
                                  json_key(item)    ? json_key(item)
                                  : json_text(item) ? json_text(item)
                                                    : json_print_compact(arena, item)));
    }
    return lines;
}

static struct texts only_in(struct arena *arena, const struct recipe *one,
                            const struct recipe *other)
{
    struct texts own = lines_of(arena, one), others = lines_of(arena, other), found = { 0 };
    LIST_EACH (line, &own)
        LIST_ADD(arena, &found, texts_have(&others, line) ? NULL : line);
    return found;
}

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct side old, new;
    struct texts removed = { 0 }, added = { 0 };
    struct lock_changes changes = { 0 };
    if (load_side(arena, args->operand, &old, err) < 0 ||
        load_side(arena, args->second_operand, &new, err) < 0)
        return -1;
    if (!(old.recipe && new.recipe) && !(old.lock && new.lock))
        return error_set(
            err,
            "one is only a lock and the other has none; run 'tfbundle lock' on the recipe first");
    if (old.recipe && new.recipe) {
        removed = only_in(arena, old.recipe, new.recipe);
        added = only_in(arena, new.recipe, old.recipe);
    }
    if (old.lock && new.lock)
        changes = lock_changes(arena, old.lock, new.lock);
    bool is_same = removed.count + added.count + changes.count == 0;
    args_print(args, "%s",
               is_same                       ? "Nothing differs.\n"
               : removed.count + added.count ? "Recipe:\n"
                                             : "");
    LIST_EACH (line, &removed)
        args_print(args, "  - %s\n", line);
    LIST_EACH (line, &added)
        args_print(args, "  + %s\n", line);
    if (changes.count)
        args_print(args, "Files:\n%s", lock_changes_text(arena, &changes));
    json_add_bool(args->result, "same", is_same);
    json_add_texts(args->result, "removed", &removed);
    json_add_texts(args->result, "added", &added);
    lock_changes_add_json(args->result, &changes);
    return 0;
}

const struct command command_diff = {
    .name = "diff",
    .operand = "RECIPE",
    .second_operand = "OTHER",
    .summary = "Compare two recipes, locks or bundles",
    .description = "Shows the lines of the merged recipes that differ, and then the locked files.",
    .examples = "tfbundle diff tf-2.12-cuda11.8 lab.json\n"
                "tfbundle diff /project/tf/lab/current ./lab",
    .run = run,
};
