#include "recipe/secrets.h"

#include "base/hash.h"
#include "base/url_secrets.h"
#include "base/url_tokens.h"

/* `label` names the file in a warning, unless it is NULL. */
static void take(struct arena *arena, const char **address, const char *label)
{
    const char *typed = *address;
    if (!typed)
        return;
    *address = url_without_secrets(arena, typed);
    if (*address != typed && url_tokens_remember(*address, typed) && label)
        log_warning("%s seems to hold a token, in %s, so keep that file private. Locks and bundles "
                    "get the URL without it",
                    label, typed);
}

void secrets_take_from_recipe(struct arena *arena, struct recipe *recipe)
{
    const char *label = recipe->path ? recipe->path : recipe->name;
    recipe->digest_as_typed = recipe_digest(arena, recipe);
    for (size_t i = 0; i < recipe->indexes.count; i++)
        take(arena, &recipe->indexes.items[i], label);
    for (size_t i = 0; i < recipe->find_links.count; i++)
        take(arena, &recipe->find_links.items[i], label);
    LIST_EACH (source, &recipe->sources)
        take(arena, &source->value, label);
    LIST_EACH (file, &recipe->files) {
        take(arena, &file->url, label);
        take(arena, &file->git, label);
    }
    if (text_equal(recipe->digest_as_typed, recipe_digest(arena, recipe)))
        recipe->digest_as_typed = NULL;
}

void secrets_take_from_files(struct arena *arena, const struct locked_packages *files)
{
    LIST_EACH (package, files) {
        take(arena, &package->url, NULL);
        take(arena, &package->index, NULL);
        take(arena, &package->links, NULL);
    }
}

struct recipe *secrets_hide_variables(struct arena *arena, const struct recipe *recipe)
{
    struct recipe *copy = arena_duplicate(arena, recipe, sizeof(*copy));
    copy->variables = (struct pairs){ 0 };
    LIST_EACH (variable, &recipe->variables) {
        const char *value = variable->value;
        if (!text_after(value, "***") &&
            (variable_holds_secret(variable->key) || !text_equal(url_redact(arena, value), value)))
            value = arena_format(arena, "***%.8s", hash_bytes(value, strlen(value)).hex);
        LIST_ADD(arena, &copy->variables, ARENA_NEW(arena, struct pair, variable->key, value));
    }
    return copy;
}

bool recipe_has_digest(struct arena *arena, const struct recipe *recipe, const char *digest)
{
    return text_equal(digest, recipe_digest(arena, recipe)) ||
           text_equal(digest, recipe->digest_as_typed);
}
