#include "recipe/builtin.h"

#include "base/embedded.h"

/* `export` and `ship --packed` use these. They have names so that `fetch` can get their files. */
static const char *const unlisted[] = { "base", "packing", NULL };

bool builtin_is_unlisted(const char *name)
{
    return text_matches_any(name, unlisted);
}

struct texts recipe_builtin_names(struct arena *arena)
{
    struct texts names = { 0 };
    for (const struct embedded_file *file = embedded_files; file->name; file++) {
        const char *name = text_after(file->name, "recipes/");
        if (!name || text_ends(name, ".lock.json"))
            continue;
        name = arena_slice(arena, name, strlen(name) - strlen(".json"));
        if (!builtin_is_unlisted(name))
            LIST_ADD(arena, &names, name);
    }
    texts_sort(&names);
    return names;
}

/* recipes/MACHINE/ has a platform's locks, and those recipes that differ there by more than conda's
 * name for the platform. */
struct bytes recipe_builtin_file(struct arena *arena, const char *name,
                                 const struct platform *platform)
{
    struct bytes own =
        embedded_find(arena_format(arena, "%s/%s", platform->machine, path_base(name)));
    if (platform == &platform_x86_64)
        return embedded_find(name);
    if (own.data || text_ends(name, ".lock.json"))
        return own;
    return bytes_of_text(text_replace(arena, embedded_find(name).data, platform_x86_64.conda_subdir,
                                      platform->conda_subdir));
}

bool builtin_is_for(const char *name, const struct platform *platform)
{
    auto_arena struct arena *arena = arena_new();
    return builtin_is_unlisted(name) ||
           recipe_builtin_file(arena, arena_format(arena, "recipes/%s.lock.json", name), platform)
               .data;
}

/* revisions/format-N.json holds the built-in recipes of that format, where the next one's differ.
 */
int builtin_read(struct arena *arena, const char *name, struct edition edition,
                 const struct json **document, struct error *err)
{
    int revision = edition.revision;
    const char *file = revision ? arena_format(arena, "revisions/format-%d.json", revision)
                                : arena_format(arena, "recipes/%s.json", name);
    struct json *parsed = NULL;
    if (json_parse(arena, file, recipe_builtin_file(arena, file, edition.platform), &parsed, err) <
        0)
        return -1;
    *document = revision ? json_get(parsed, name) : parsed;
    edition.revision = revision == 1 ? 2 : 0;
    return *document ? 0 : builtin_read(arena, name, edition, document, err);
}
