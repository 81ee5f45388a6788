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

/* Stored locks hold a digest of this document: its keys and their order are frozen. */
struct json *recipe_to_json(struct arena *arena, const struct recipe *recipe)
{
    struct json *document = json_new(arena);
    json_add_count(document, "format", RECIPE_FORMAT);
    json_add_text(document, "summary", recipe->summary);
    json_add_text(document, "cuda", recipe->cuda);
    json_add_text(document, "glibc", recipe->glibc);
    add_texts(document, "conda", &recipe->conda);
    add_texts(document, "pip", &recipe->pip);
    add_texts(document, "constraints", &recipe->constraints);
    add_texts(document, "sdists", &recipe->sdists);
    add_pairs(document, "omit", &recipe->omit);
    struct json *files = recipe->files.count ? json_add_array(document, "files") : NULL;
    LIST_EACH (file, &recipe->files) {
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
    }
    add_texts(document, "opens", &recipe->opens);
    add_texts(document, "global", &recipe->global);
    add_pairs(document, "optional", &recipe->optional);
    add_texts(document, "exclude", &recipe->exclude);
    add_texts(document, "expose", &recipe->expose);
    json_add_text(document, "smoke", recipe->smoke);
    return document;
}

struct json *recipe_to_whole_json(struct arena *arena, const struct recipe *recipe)
{
    struct json *document = recipe_to_json(arena, recipe);
    add_texts(document, "headers", &recipe->headers);
    return document;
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
