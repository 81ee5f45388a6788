#include "base/hash.h"
#include "recipe/recipe.h"

static void add_texts(struct json *parent, const char *key, const struct texts *texts)
{
    if (texts->count)
        json_add_texts(parent, key, texts);
}

static void add_pairs(struct json *parent, const char *key, const struct pairs *pairs)
{
    struct json *object = pairs->count ? json_add_object(parent, key) : NULL;
    LIST_EACH (pair, pairs)
        json_add_text(object, pair->key, pair->value);
}

int recipe_format_of(const struct json *document)
{
    static const char *const keys_of_2[] = { "as_of",      "overrides", "indexes",
                                             "find_links", "folder",    "git",
                                             "variables",  "compilers", NULL };
    static const char *const keys_of_3[] = { "gpus",     "framework", "sources", "index_strategy",
                                             "pypi",     "imports",   "engine",  "asked",
                                             "platform", NULL };
    bool is_2 = false;
    JSON_EACH (member, document) {
        if (text_matches_any(json_key(member), keys_of_3))
            return 3;
        is_2 |= text_matches_any(json_key(member), keys_of_2);
    }
    JSON_EACH (file, json_get(document, "files"))
        is_2 |= recipe_format_of(file) == 2;
    return is_2 ? 2 : 1;
}

struct json *recipe_with_format(struct arena *arena, const struct json *keys)
{
    struct json *document = json_new(arena);
    json_add_count(document, "format", (uint64_t)recipe_format_of(keys));
    JSON_EACH (member, keys) {
        if (!text_equal(json_key(member), "format"))
            json_add_copy(document, json_key(member), member);
    }
    return document;
}

void recipe_add_file_json(struct json *files, const struct recipe_file *file)
{
    struct json *entry = json_add_object(files, NULL);
    json_add_text(entry, "name", file->name);
    json_add_text(entry, "version", file->version);
    json_add_text(entry, "url", file->url);
    json_add_text(entry, "path", file->path);
    json_add_text(entry, "as", file->as);
    json_add_text(entry, "sha256", file->sha256);
    if (file->size_bytes >= 0)
        json_add_count(entry, "size", (uint64_t)file->size_bytes);
    json_add_text(entry, "license", file->license);
    add_pairs(entry, "take", &file->take);
    json_add_text(entry, "folder", file->folder);
    json_add_text(entry, "git", file->git);
    json_add_text(entry, "revision", file->revision);
    json_add_text(entry, "subdirectory", file->subdirectory);
    add_texts(entry, "extras", &file->extras);
}

/* Stored locks hold a digest of this document: its keys and their order are frozen. */
struct json *recipe_to_json(struct arena *arena, const struct recipe *recipe)
{
    struct json *document = json_new(arena);
    json_add_text(document, "summary", recipe->summary);
    json_add_text(document, "cuda", recipe->cuda);
    json_add_text(document, "glibc", recipe->glibc);
    add_texts(document, "conda", &recipe->conda);
    add_texts(document, "pip", &recipe->pip);
    add_texts(document, "constraints", &recipe->constraints);
    add_texts(document, "sdists", &recipe->sdists);
    add_pairs(document, "omit", &recipe->omit);
    struct json *files = recipe->files.count ? json_add_array(document, "files") : NULL;
    LIST_EACH (file, &recipe->files)
        recipe_add_file_json(files, file);
    add_texts(document, "opens", &recipe->opens);
    add_texts(document, "global", &recipe->global);
    add_pairs(document, "optional", &recipe->optional);
    add_texts(document, "exclude", &recipe->exclude);
    add_texts(document, "expose", &recipe->expose);
    json_add_text(document, "smoke", recipe->smoke);
    json_add_text(document, "as_of", recipe->as_of);
    add_texts(document, "overrides", &recipe->overrides);
    add_texts(document, "indexes", &recipe->indexes);
    add_texts(document, "find_links", &recipe->find_links);
    add_pairs(document, "variables", &recipe->variables);
    if (recipe->compilers)
        json_add_bool(document, "compilers", true);
    json_add_text(document, "framework", recipe->framework);
    add_pairs(document, "sources", &recipe->sources);
    json_add_text(document, "index_strategy", recipe->index_strategy);
    json_add_text(document, "pypi", recipe->pypi);
    add_texts(document, "engine", &recipe->engine);
    json_add_text(document, "asked", recipe->asked);
    json_add_text(document, "platform", recipe->names_platform ? recipe->platform->machine : NULL);
    return recipe_with_format(arena, document);
}

struct json *recipe_to_whole_json(struct arena *arena, const struct recipe *recipe)
{
    struct json *document = recipe_to_json(arena, recipe);
    add_texts(document, "headers", &recipe->headers);
    add_texts(document, "gpus", &recipe->gpus);
    add_texts(document, "imports", &recipe->imports);
    return recipe_with_format(arena, document);
}

const char *recipe_digest(struct arena *arena, const struct recipe *recipe)
{
    const char *text = json_print_compact(arena, recipe_to_json(arena, recipe));
    return arena_copy(arena, hash_bytes(text, strlen(text)).hex);
}

void recipe_add_gpu_needs(struct json *object, const struct recipe *recipe)
{
    json_add_text(object, "cuda", recipe->cuda);
    json_add_text(object, "driver", recipe_driver(recipe));
}
