#include "recipe/revisions.h"

#include "recipe/lock_changes.h"
#include "recipe/secrets.h"

/* The lock's copy lacks what depends on the user's machine, and what makes no lock stale. */
static struct recipe *complete_stored(struct arena *arena, const struct recipe *stored,
                                      const struct recipe *now)
{
    struct recipe *recipe = arena_duplicate(arena, stored, sizeof(*recipe));
    recipe->name = now->name;
    recipe->platform = now->platform;
    recipe->argument = now->argument;
    recipe->path = now->path;
    recipe->ancestors = now->ancestors;
    recipe->headers = now->headers;
    recipe->gpus = now->gpus;
    recipe->imports = now->imports;
    LIST_EACH (file, &recipe->files) {
        const struct recipe_file *own = recipe_find_file(now, file->name);
        file->location = own ? own->location : NULL;
    }
    const struct pairs *hidden = &secrets_hide_variables(arena, now)->variables;
    LIST_EACH (variable, &recipe->variables) {
        for (size_t i = 0; i < hidden->count; i++) {
            if (text_equal(hidden->items[i]->value, variable->value))
                variable->value = now->variables.items[i]->value;
        }
    }
    return recipe;
}

static struct recipe *find_earlier(struct arena *arena, const struct recipe *now,
                                   const struct lock *lock)
{
    struct recipe *earlier = NULL;
    if (lock->recipe && text_equal(lock->own_sha256, now->own_sha256)) {
        earlier = complete_stored(arena, lock->recipe, now);
        return recipe_has_digest(arena, earlier, lock->recipe_sha256) ? earlier : NULL;
    }
    for (int format = 2; !lock->recipe && format > 0; format--) {
        if (recipe_load_revision(arena, now, format, &earlier, IGNORE_ERROR) == 0 &&
            recipe_has_digest(arena, earlier, lock->recipe_sha256))
            return earlier;
    }
    return NULL;
}

bool revisions_restore(struct arena *arena, struct recipe *recipe, const struct lock *lock)
{
    if (recipe_has_digest(arena, recipe, lock->recipe_sha256))
        return true;
    const struct recipe *earlier = find_earlier(arena, recipe, lock);
    if (!earlier)
        return false;
    struct line_changes changes = recipe_changes(arena, earlier, recipe);
    if (recipe->path)
        log_line(
            "This lock keeps its packages, though a built-in recipe has been corrected since:\n"
            "%sTo take that: tfbundle lock %s",
            line_changes_text(arena, &changes), recipe->argument);
    *recipe = *earlier;
    return true;
}
