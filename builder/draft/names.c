/* Applies recipes/table/names.json to what the user asked for. */
#include <string.h>

#include "base/embedded.h"
#include "inputs/project.h"
#include "packaging/pypi.h"
#include "recipe/lock.h"

struct translation {
    struct wishes *wishes;
    const struct json *table;
    struct map wheels; /* the projects that some built-in recipe takes from PyPI */
};

const char *wish_framework(const struct wish *wish)
{
    static const char *const frameworks[] = { "tensorflow", "torch", "jax", NULL };
    const char *project = wish->requirement.project;
    return wish->kind == WISH_PIP && text_matches_any(project, frameworks) ? project : NULL;
}

static bool matches_any(const char *name, const struct json *patterns)
{
    JSON_EACH (pattern, patterns) {
        if (text_matches(name, json_text(pattern)))
            return true;
    }
    return false;
}

static int list_known_wheels(struct translation *translation, struct error *err)
{
    struct arena *arena = translation->wishes->arena;
    struct list names = recipe_builtin_names(arena);
    for (size_t i = 0; i < names.count; i++) {
        struct lock *lock = NULL;
        if (lock_load_any(arena, &(struct recipe){ .name = names.items[i] }, &lock, err) < 0)
            return -1;
        for (size_t j = 0; lock && j < lock->files.count; j++) {
            const struct lock_file *file = lock->files.items[j];
            if (file->kind == LOCK_WHEEL || file->kind == LOCK_SDIST)
                map_put(arena, &translation->wheels, file->name, file);
        }
    }
    return 0;
}

static bool is_left_out(const struct translation *translation, const struct wish *wish,
                        const char *name)
{
    struct wishes *wishes = translation->wishes;
    JSON_EACH (group, json_get(translation->table, "leave_out")) {
        if (matches_any(name, json_get(group, wish->kind == WISH_CONDA ? "conda" : "pip"))) {
            wishes_note(wishes, &wishes->left_out, wish->place, "%s: %s", wish->requirement.project,
                        json_key(group));
            return true;
        }
    }
    return false;
}

/* The framework's wheel needs numpy and the like from PyPI, and no project may come from both. */
static void move_to_pip(const struct translation *translation, struct wish *wish, const char *name)
{
    const char *renamed = json_get_text(json_get(translation->table, "conda_to_pip"), name);
    if (!renamed && !map_get(&translation->wheels, name))
        return;
    wish->kind = WISH_PIP;
    wish->requirement.project = renamed ? renamed : name;
    const char *exact = requirement_exact(&wish->requirement);
    /* PyPI's OpenCV adds a fourth number. */
    if (exact && text_after(wish->requirement.project, "opencv"))
        wish->requirement.specifier = arena_format(translation->wishes->arena, "==%s.*", exact);
}

static void rename_project(const struct translation *translation, struct wish *wish)
{
    struct wishes *wishes = translation->wishes;
    struct requirement *requirement = &wish->requirement;
    const struct json *replacement =
        json_first(json_get(json_get(translation->table, "replace"), requirement->project));
    const char *local = strchr(requirement->specifier, '+');
    if (matches_any(requirement->project, json_get(translation->table, "tensorflow")))
        requirement->project = "tensorflow";
    if (replacement) {
        wishes_note(wishes, &wishes->changed, wish->place, "%s becomes %s: %s",
                    requirement->project, json_text(replacement),
                    json_text(json_next(replacement)));
        /* The stub called sklearn has version numbers of its own. */
        if (text_equal(requirement->project, "sklearn"))
            requirement->specifier = "";
        requirement->project = json_text(replacement);
    } else if (local && (text_after(local, "+cu") || text_after(local, "+cpu"))) {
        wishes_note(wishes, &wishes->changed, wish->place,
                    "%s loses '%s': PyPI has one build of each version", requirement->project,
                    local);
        requirement->specifier = arena_slice(wishes->arena, requirement->specifier,
                                             (size_t)(local - requirement->specifier));
    }
}

/* False if the wish is left out. */
static bool translate(const struct translation *translation, struct wish *wish)
{
    const char *name = pypi_project(translation->wishes->arena, wish->requirement.project);
    if (wish->kind == WISH_CONDA) {
        if (is_left_out(translation, wish, name))
            return false;
        move_to_pip(translation, wish, name);
    }
    if (wish->kind != WISH_PIP && wish->kind != WISH_CONSTRAINT)
        return true;
    wish->requirement.project = pypi_project(translation->wishes->arena, wish->requirement.project);
    if (is_left_out(translation, wish, name))
        return false;
    rename_project(translation, wish);
    return true;
}

int wishes_translate(struct wishes *wishes, struct error *err)
{
    struct json *table = NULL;
    if (json_parse(wishes->arena, "names.json", embedded_find("table/names.json"), &table, err) < 0)
        return -1;
    struct translation translation = { .wishes = wishes, .table = table };
    struct list kept = { 0 };
    if (list_known_wheels(&translation, err) < 0)
        return -1;
    for (size_t i = 0; i < wishes->items.count; i++) {
        if (translate(&translation, wishes->items.items[i]))
            list_add(wishes->arena, &kept, wishes->items.items[i]);
    }
    wishes->items = kept;
    return 0;
}
