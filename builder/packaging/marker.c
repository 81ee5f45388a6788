#include "packaging/marker.h"

#include "packaging/requirement.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyz_."

enum {
    DEPTH_LIMIT = 32,
    OLDEST_MINOR = 5,
    NEWEST_MINOR = 20
};

struct reading {
    struct arena *arena;
    const char *at, *python;
    const struct platform *platform;
    int depth;
    bool is_unreadable;
};

static bool take(struct reading *reading, const char *word)
{
    const char *rest = text_after(reading->at + strspn(reading->at, " \t"), word);
    bool is_whole = rest && !(strchr(NAME_BYTES, *word) && *rest && strchr(NAME_BYTES, *rest));
    reading->at = is_whole ? rest : reading->at;
    return is_whole;
}

/* Returns a string's text or a variable's value. Returns NULL for a value that only the node knows.
 */
static const char *take_value(struct reading *reading, bool *is_version)
{
    static const struct pair known[] = {
        { "os_name", "posix" },
        { "sys_platform", "linux" },
        { "platform_system", "Linux" },
        { "platform_python_implementation", "CPython" },
        { "python_implementation", "CPython" },
        { "implementation_name", "cpython" },
        { "extra", "" },
    };
    const char *start = reading->at + strspn(reading->at, " \t"),
               *end = *start && strchr("'\"", *start) ? strchr(start + 1, *start) : NULL;
    reading->at = end ? end + 1 : start + strspn(start, NAME_BYTES);
    reading->is_unreadable |= reading->at == start;
    if (end)
        return arena_slice(reading->arena, start + 1, (size_t)(end - start) - 1);
    char *name = arena_slice(reading->arena, start, (size_t)(reading->at - start));
    /* Old metadata writes os.name and python_implementation. */
    if (strchr(name, '.'))
        *strchr(name, '.') = '_';
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (text_equal(known[i].key, name))
            return known[i].value;
    }
    if (text_equal(name, "platform_machine"))
        return reading->platform ? reading->platform->machine : NULL;
    if (!text_matches(name, "python_*version") && !text_equal(name, "implementation_version"))
        return NULL;
    *is_version = true;
    /* A lock takes a late patch of its Python. */
    return text_equal(name, "python_version")
               ? reading->python
               : arena_format(reading->arena, "%s.99", reading->python);
}

static bool take_comparison(struct reading *reading)
{
    static const char *const signs[] = { "===", "==", "!=", "<=",  ">=", "~=",
                                         "<",   ">",  "in", "not", NULL };
    bool is_version = false;
    const char *left = take_value(reading, &is_version), *const *sign = signs;
    while (*sign && !take(reading, *sign))
        sign++;
    reading->is_unreadable |= !*sign || (text_equal(*sign, "not") && !take(reading, "in"));
    const char *right = take_value(reading, &is_version);
    if (!left || !right || !*sign)
        return true;
    if (text_equal(*sign, "in") || text_equal(*sign, "not"))
        return (strstr(right, left) != NULL) == text_equal(*sign, "in");
    if (is_version)
        return requirement_allows(
            &(struct requirement){ .specifier =
                                       arena_format(reading->arena, "%s%s", *sign, right) },
            left);
    return text_equal(left, right) == (**sign != '!');
}

static bool take_alternatives(struct reading *reading);

static bool take_term(struct reading *reading)
{
    if (!take(reading, "("))
        return take_comparison(reading);
    reading->depth++;
    bool holds = reading->depth > DEPTH_LIMIT || take_alternatives(reading);
    reading->is_unreadable |= reading->depth > DEPTH_LIMIT || !take(reading, ")");
    reading->depth--;
    return holds;
}

static bool take_alternatives(struct reading *reading)
{
    bool any = false;
    do {
        bool all = take_term(reading);
        while (!reading->is_unreadable && take(reading, "and"))
            all &= take_term(reading);
        any |= all;
    } while (!reading->is_unreadable && take(reading, "or"));
    return any;
}

bool marker_holds(const char *marker, const struct platform *platform, const char *python)
{
    if (!marker)
        return true;
    auto_arena struct arena *arena = arena_new();
    struct reading reading = { arena, marker + strspn(marker, "; "), .python = python, platform };
    bool holds = take_alternatives(&reading);
    return holds || reading.is_unreadable || reading.at[strspn(reading.at, " \t")];
}

static bool is_always(const char *marker, const struct platform *platform, bool value)
{
    for (int minor = OLDEST_MINOR; minor <= NEWEST_MINOR; minor++) {
        auto_free char *python = text_format("3.%d", minor);
        if (marker_holds(marker, platform, python) != value)
            return false;
    }
    return true;
}

bool marker_is_foreign(const char *marker, const struct platform *platform)
{
    return is_always(marker, platform, false);
}

bool marker_is_universal(const char *marker, const struct platform *platform)
{
    return is_always(marker, platform, true);
}
