#include "probe/json_scan.h"

#include <string.h>

#include "common/bundle.h"

static const char *skip_space(const char *at)
{
    return at + strspn(at, " \t\r\n,:");
}

static const char *skip_string(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at + (*at != '\0');
}

/* Moves on by at least one byte, unless the text has ended. */
static const char *skip_value(const char *at)
{
    if (*at && !strchr("[{\"", *at))
        return at + 1 + strcspn(at + 1, ",]}");
    for (int depth = 0; *at;) {
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        at = *at == '"' ? skip_string(at) : at + 1;
        if (depth == 0)
            break;
    }
    return at;
}

const char *json_member(const char *object, const char *key)
{
    if (!object || *(object = skip_space(object)) != '{')
        return NULL;
    size_t length = strlen(key);
    for (const char *at = skip_space(object + 1); *at == '"';) {
        const char *value = skip_space(skip_string(at));
        if (strncmp(at + 1, key, length) == 0 && at[length + 1] == '"')
            return value;
        at = skip_space(skip_value(value));
    }
    return NULL;
}

static const char *element_at(const char *at)
{
    at = skip_space(at);
    return *at && *at != ']' && *at != '}' ? at : NULL;
}

const char *json_first(const char *array)
{
    return array && *array == '[' ? element_at(array + 1) : NULL;
}

const char *json_next(const char *element)
{
    return element ? element_at(skip_value(element)) : NULL;
}

char *json_string(const char *value)
{
    if (!value || *value != '"')
        return NULL;
    char *copy = format("%.*s", (int)(skip_string(value) - value), value), *out = copy;
    for (const char *at = copy + 1; *at && *at != '"'; at++) {
        at += *at == '\\' && (at[1] == '"' || at[1] == '\\');
        *out++ = *at;
    }
    *out = '\0';
    return copy;
}
