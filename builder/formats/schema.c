#include "formats/schema.h"

static int check_text(struct arena *arena, const char *label, const struct json *value,
                      const struct schema_key *key, struct error *err)
{
    const char *text = json_text(value), *place = json_place(arena, value);
    if (!text)
        return error_set(
            err, "%s:%s: '%s' needs text in double quotes here%s", label, place, key->name,
            json_type(value) == JSON_NUMBER ? " (as a number, 3.10 would be 3.1)" : "");
    if (!text_is_printable(text) || (json_key(value) && !text_is_printable(json_key(value))))
        return error_set(err, "%s:%s: '%s' holds a control character or is not UTF-8", label, place,
                         key->name);
    if (key->accepts && !key->accepts(text))
        return error_set(err, "%s:%s: '%s' needs %s", label, place, key->name, key->expected);
    return 0;
}

static int check_value(struct arena *arena, const char *label, const struct json *value,
                       const struct schema_key *key, struct error *err)
{
    const char *place = json_place(arena, value);
    if (key->type == SCHEMA_TEXT)
        return check_text(arena, label, value, key, err);
    if (key->type == SCHEMA_OBJECT)
        return schema_check(label, value, key->members, err);
    if (key->type == SCHEMA_COUNT && json_count(value) < 0)
        return error_set(err, "%s:%s: '%s' needs a whole number, without quotes", label, place,
                         key->name);
    if (key->type == SCHEMA_FLAG && json_type(value) != JSON_BOOL)
        return error_set(err, "%s:%s: '%s' needs true or false, without quotes", label, place,
                         key->name);
    if (key->type == SCHEMA_COUNT || key->type == SCHEMA_FLAG)
        return 0;
    if (key->type == SCHEMA_TEXT_MAP && json_type(value) != JSON_OBJECT)
        return error_set(err, "%s:%s: '%s' needs pairs in braces: {\"...\": \"...\"}", label, place,
                         key->name);
    if (key->type != SCHEMA_TEXT_MAP && json_type(value) != JSON_ARRAY)
        return error_set(err, "%s:%s: '%s' needs a list in square brackets", label, place,
                         key->name);
    JSON_EACH (member, value) {
        if (key->members ? schema_check(label, member, key->members, err) < 0
                         : check_text(arena, label, member, key, err) < 0)
            return -1;
    }
    return 0;
}

int schema_check(const char *label, const struct json *object, const struct schema_key *keys,
                 struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    if (json_type(object) != JSON_OBJECT)
        return error_set(err, "%s:%s: expected an object in braces", label,
                         json_place(arena, object));
    struct texts names = { 0 };
    for (const struct schema_key *key = keys; key->name; key++)
        LIST_ADD(arena, &names, key->name);

    JSON_EACH (member, object) {
        const struct schema_key *key = keys;
        while (key->name && !text_equal(key->name, json_key(member)))
            key++;
        if (!key->name)
            return error_set(err, "%s:%s: unknown key '%s'%s; the keys here are %s", label,
                             json_place(arena, member), json_key(member),
                             text_suggest(arena, json_key(member), &names),
                             texts_join(arena, &names, ", "));
        if (check_value(arena, label, member, key, err) < 0)
            return -1;
    }
    for (const struct schema_key *key = keys; key->name; key++) {
        if (key->required && !json_get(object, key->name))
            return error_set(err, "%s:%s: the key '%s' is missing; add it", label,
                             json_place(arena, object), key->name);
    }
    return 0;
}

int schema_check_format(const char *label, const struct json *object, int64_t known,
                        struct error *err)
{
    int64_t format = json_count(json_get(object, "format"));
    if (format < 0 || (format >= 1 && format <= known))
        return 0;
    return error_set(err, "%s: this tfbundle reads format %s%jd, not format %jd; %s", label,
                     known > 1 ? "1 to " : "", (intmax_t)known, (intmax_t)format,
                     format > known ? "use a newer tfbundle" : "correct \"format\"");
}
