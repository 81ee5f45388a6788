#include "probe/json_scan.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEPTH_LIMIT = 32
};

static const char escapes[] = "\"\\/bfnrt", escaped[] = "\"\\/\b\f\n\r\t";

/* Each function that skips returns what follows, or NULL if the text is not valid there. */

static const char *skip_space(const char *at)
{
    return at ? at + strspn(at, " \t\r\n") : NULL;
}

static const char *skip_sign(const char *at, char sign)
{
    at = skip_space(at);
    return at && *at == sign ? skip_space(at + 1) : NULL;
}

static const char *skip_digits(const char *at)
{
    size_t count = strspn(at, "0123456789");
    return count ? at + count : NULL;
}

static const char *skip_number(const char *at)
{
    at += *at == '-';
    at = *at == '0' ? at + 1 : skip_digits(at);
    if (at && *at == '.')
        at = skip_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

/* Decodes a \u escape. tfbundle writes those only for control characters, so one that is NUL or
 * beyond ASCII is a sign of damage, and gives 0. */
static char read_code(const char *at)
{
    static const char digits[] = "0123456789abcdef";
    if (strncmp(at, "u00", 3) != 0 || at[3] < '0' || at[3] > '7' || at[4] < '0')
        return 0;
    const char *low = strchr(digits, at[4] | 0x20);
    return (char)(low ? 16L * (at[3] - '0') + (low - digits) : 0);
}

/* `out` gets the decoded text, unless it is NULL. */
static const char *skip_string(const char *at, char *out)
{
    if (*at != '"')
        return NULL;
    for (at++; *at != '"'; at++) {
        char byte = *at;
        if ((unsigned char)byte < ' ')
            return NULL;
        if (byte == '\\') {
            at++;
            const char *simple = *at ? strchr(escapes, *at) : NULL;
            byte = (char)(simple ? escaped[simple - escapes] : read_code(at));
            if (!byte)
                return NULL;
            at += simple ? 0 : 4;
        }
        if (out)
            *out++ = byte;
    }
    return at + 1;
}

static const char *skip_value(const char *at, int depth)
{
    static const char *const words[] = { "true", "false", "null" };
    if (!at || depth > DEPTH_LIMIT)
        return NULL;
    if (*at == '"')
        return skip_string(at, NULL);
    for (size_t i = 0; i < sizeof(words) / sizeof(words[0]); i++) {
        if (strncmp(at, words[i], strlen(words[i])) == 0)
            return at + strlen(words[i]);
    }
    if (*at != '[' && *at != '{')
        return skip_number(at);
    char closing = *at == '[' ? ']' : '}';
    at = skip_space(at + 1);
    for (bool more = *at != closing; more;) {
        if (closing == '}')
            at = skip_sign(skip_string(at, NULL), ':');
        at = skip_space(skip_value(at, depth + 1));
        more = at && *at == ',';
        if (more)
            at = skip_space(at + 1);
    }
    return at && *at == closing ? at + 1 : NULL;
}

const char *scan_document(const char *text)
{
    const char *value = skip_space(text), *end = skip_space(skip_value(value, 0));
    return end && !*end ? value : NULL;
}

const char *scan_first(const char *container)
{
    if (!container || (*container != '[' && *container != '{'))
        return NULL;
    const char *first = skip_space(container + 1);
    return *first == ']' || *first == '}' ? NULL : first;
}

const char *scan_value_of(const char *key)
{
    return skip_sign(skip_value(key, 0), ':');
}

const char *scan_next(const char *element)
{
    const char *value = scan_value_of(element);
    return skip_sign(skip_value(value ? value : element, 0), ',');
}

const char *scan_member(const char *object, const char *name)
{
    const char *key = object && *object == '{' ? scan_first(object) : NULL;
    for (; key; key = scan_next(key)) {
        char *text = scan_string(key);
        bool found = text && strcmp(text, name) == 0;
        free(text);
        if (found)
            break;
    }
    return scan_value_of(key);
}

char *scan_string(const char *value)
{
    const char *end = value ? skip_string(value, NULL) : NULL;
    char *text = end ? calloc((size_t)(end - value), 1) : NULL;
    if (text)
        skip_string(value, text);
    return text;
}
