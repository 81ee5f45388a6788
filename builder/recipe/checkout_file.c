#include "recipe/checkout_file.h"

#include "recipe/lock.h"
#include "recipe/node_fit.h"
#include "recipe/recipe_keys.h"

static bool is_framework_or_none(const char *text)
{
    return recipe_is_framework(text) || text_equal(text, "none");
}

static bool is_not_empty(const char *text)
{
    return text[strspn(text, " ")] != '\0';
}

/* These stand for options. Every other key of a recipe is allowed too. */
static const struct schema_key option_keys[] = {
    { .name = "format", .type = SCHEMA_COUNT, .required = true },
    { "name", SCHEMA_TEXT, true, recipe_is_name, "letters, digits and ._-+", NULL },
    { "project", SCHEMA_TEXTS, true, is_not_empty, "paths such as \".\"", NULL },
    { .name = "extends", .type = SCHEMA_TEXT },
    { "framework", SCHEMA_TEXT, false, is_framework_or_none,
      "\"tensorflow\", \"torch\", \"jax\" or \"none\"", NULL },
    { .name = "version", .type = SCHEMA_TEXT },
    { .name = "python", .type = SCHEMA_TEXT },
    { "as_of", SCHEMA_TEXT, false, recipe_is_day, "a day such as \"2020-06-30\"", NULL },
    { "driver", SCHEMA_TEXT, false, gpu_node_is_driver, "a version such as \"470.82\"", NULL },
    { "glibc", SCHEMA_TEXT, false, recipe_is_release, "a release such as \"2.17\"", NULL },
    { "platform", SCHEMA_TEXT, false, platform_is_machine, PLATFORM_CHOICES, NULL },
    { .name = "gpus", .type = SCHEMA_TEXTS },
    { .name = "extras", .type = SCHEMA_TEXTS },
    { .name = "groups", .type = SCHEMA_TEXTS },
    { "pip", SCHEMA_TEXTS, false, is_not_empty, "requirements such as \"numpy<2\"", NULL },
    { "conda", SCHEMA_TEXTS, false, is_not_empty, "packages such as \"ffmpeg\"", NULL },
    { "overrides", SCHEMA_TEXTS, false, recipe_is_requirement,
      "version specifiers such as \"numpy==1.19.5\"", NULL },
    { .name = "compilers", .type = SCHEMA_FLAG },
};

static bool is_option(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(option_keys); i++) {
        if (text_equal(option_keys[i].name, key))
            return true;
    }
    return false;
}

bool checkout_file_is_one(const char *path, const struct json *document)
{
    return text_equal(path_base(path), CHECKOUT_FILE) &&
           (json_get(document, "project") ||
            json_count(json_get(document, "format")) >= CHECKOUT_FORMAT);
}

int checkout_file_check(struct arena *arena, const char *path, const struct json *document,
                        struct error *err)
{
    size_t count = COUNT_OF(option_keys);
    for (const struct schema_key *key = recipe_keys; key->name; key++)
        count++;
    struct schema_key *keys = arena_alloc(arena, (count + 1) * sizeof(*keys)),
                      *next = mempcpy(keys, option_keys, sizeof(option_keys));
    for (const struct schema_key *key = recipe_keys; key->name; key++) {
        if (!is_option(key->name))
            *next++ = *key;
    }
    if (schema_check_format(path, document, CHECKOUT_FORMAT, err) < 0)
        return -1;
    return schema_check(path, document, keys, err);
}

struct json *checkout_file_recipe_keys(struct arena *arena, const struct json *document)
{
    struct json *keys = json_new(arena);
    JSON_EACH (member, document) {
        if (!is_option(json_key(member)))
            json_add_copy(keys, json_key(member), member);
    }
    return keys;
}

int checkout_file_read_recipe(struct arena *arena, const char *path, const struct json **recipe,
                              struct error *err)
{
    const char *lock = lock_path(arena, &(struct recipe){ .path = path }),
               *argument = path_for_shell(arena, path);
    struct json *document = NULL;
    if (!file_exists(lock))
        return error_set(err, "the project has no lock ('%s'). Run: tfbundle lock %s", lock,
                         argument);
    if (json_read_file(arena, lock, LOCK_LIMIT_BYTES, &document, err) < 0 ||
        lock_parse(arena, lock, document, &(struct lock *){ NULL }, err) < 0 ||
        (!json_get(document, "recipe") && error_set(err, "'%s' holds no recipe", lock)))
        return error_add_line(err, "To write the lock afresh: tfbundle lock %s", argument);
    *recipe = json_merge(arena, json_get(document, "recipe"),
                         json_get(json_get(document, "project"), "build"));
    return 0;
}
