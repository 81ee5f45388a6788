#include "packaging/requirement.h"

#include <ctype.h>

#include "common/versions.h"
#include "packaging/pypi.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static const char *const archive_endings[] = { ".whl",    ".tar.gz", ".tgz", ".tar.bz2",
                                               ".tar.xz", ".zip",    NULL };

static char *without(struct arena *arena, const char *text, const char *unwanted)
{
    struct texts pieces = texts_split(arena, text, unwanted);
    return texts_join(arena, &pieces, "");
}

static int check_specifier(struct arena *arena, const char *typed, struct error *err)
{
    static const char *const operators[] = { "==", "===", "!=", "~=", "<", "<=", ">", ">=", NULL };
    struct texts clauses = texts_split(arena, typed, ",()");
    LIST_EACH (piece, &clauses) {
        char *clause = text_trimmed_copy(arena, piece);
        const char *sign = arena_slice(arena, clause, strspn(clause, "=!~<>"));
        const char *version = text_trim(clause + strlen(sign));
        if (!*sign && !*version)
            continue;
        if (!*sign || text_equal(sign, "="))
            return error_set(err, "a version follows '==', and each package has its own line");
        if (!text_matches_any(sign, operators))
            return error_set(err, "'%s' is not one of ==, !=, ~=, <, <=, > and >=", sign);
        if (!text_is_word(version, ".*+!-_") || !isdigit((unsigned char)version[*version == 'v']))
            return error_set(err, "'%s' is not a version; put a comma between two specifiers",
                             version);
    }
    return 0;
}

size_t requirement_name_length(const char *text)
{
    return strspn(text, LETTERS "._-");
}

int requirement_parse(struct arena *arena, const char *text, struct requirement *out,
                      struct error *err)
{
    char *rest = text_trimmed_copy(arena, text);
    size_t length = requirement_name_length(rest);
    if (!isalnum((unsigned char)*rest) || !isalnum((unsigned char)rest[length - 1]))
        return error_set(err, "it does not start with a package's name");
    *out = (struct requirement){ pypi_project(arena, arena_slice(arena, rest, length)), "",
                                 .specifier = "" };
    rest = text_trim(rest + length);
    if (*rest == '[') {
        length = 2 + strspn(rest + 1, LETTERS "._-, \t");
        if (rest[length - 1] != ']')
            return error_set(err, "its extras lack a closing ']'");
        out->extras = without(arena, arena_slice(arena, rest, length), " \t");
        rest = text_trim(rest + length);
    }
    /* A URL may hold a semicolon, so after one a marker must have white space beside it. */
    char *marker = strchr(rest, ';');
    while (*rest == '@' && marker && !isspace((unsigned char)marker[-1]) &&
           !isspace((unsigned char)marker[1]))
        marker = strchr(marker + 1, ';');
    if (marker) {
        *marker = '\0';
        marker = text_trim(marker + 1);
        out->marker = *marker ? marker : NULL;
    }
    if (*rest == '@') {
        out->url = text_trim(rest + 1);
        return *out->url ? 0 : error_set(err, "a URL must follow '@'");
    }
    struct texts clauses = texts_split(arena, without(arena, rest, " \t()"), ",");
    out->specifier = texts_join(arena, &clauses, ",");
    return check_specifier(arena, rest, err);
}

const char *requirement_print(struct arena *arena, const struct requirement *requirement)
{
    return arena_format(arena, "%s%s%s%s%s", requirement->project, requirement->extras,
                        requirement->specifier, requirement->marker ? "; " : "",
                        requirement->marker ? requirement->marker : "");
}

static int count_parts(const char *version)
{
    int count = 1;
    for (; *version && strchr(".0123456789", *version); version++)
        count += *version == '.' && isdigit((unsigned char)version[1]);
    return count;
}

static bool starts_alike(const char *left, const char *right, int parts)
{
    for (int i = 0; i < parts; i++) {
        if (version_part(left, i) != version_part(right, i))
            return false;
    }
    return true;
}

/* Returns 1 for a post-release, -1 for a pre-release or a development release, and otherwise 0. */
static int phase_of(const char *version)
{
    const char *suffix = version + strspn(version, "0123456789.!");
    if (text_matches(suffix, "-[0-9]*") || text_after(suffix + strspn(suffix, "-_"), "post"))
        return 1;
    return *suffix && !strchr("*+", *suffix) ? -1 : 0;
}

static int compare_with_bound(const char *version, const char *bound)
{
    int by_epoch = (strchr(version, '!') != NULL) - (strchr(bound, '!') != NULL);
    if (by_epoch)
        return by_epoch;
    int order = version_compare(version, bound);
    return order || !phase_of(bound) ? order : phase_of(version) - phase_of(bound);
}

static bool clause_allows(const char *clause, const char *version)
{
    const char *bound = clause + strspn(clause, "=!~<>v");
    int order = compare_with_bound(version, bound);
    bool is_prefix = text_ends(bound, "*"),
         has_prefix = is_prefix && starts_alike(version, bound, count_parts(bound));
    switch (*clause) {
    case '!':
        return is_prefix ? !has_prefix : order != 0;
    case '~':
        return order >= 0 && starts_alike(version, bound, count_parts(bound) - 1);
    case '<':
        return order < 0 || (order == 0 && clause[1] == '=');
    case '>':
        return order > 0 || (order == 0 && clause[1] == '=');
    default:
        return is_prefix ? has_prefix : version_compare(version, bound) == 0;
    }
}

bool requirement_allows(const struct requirement *requirement, const char *version)
{
    auto_arena struct arena *arena = arena_new();
    struct texts clauses = texts_split(arena, requirement->specifier, ",");
    LIST_EACH (clause, &clauses) {
        if (!clause_allows(clause, version))
            return false;
    }
    return true;
}

const char *requirement_exact(const struct requirement *requirement)
{
    const char *version = text_after(requirement->specifier, "==");
    return version && !strpbrk(version, ",*") ? version + strspn(version, "=v") : NULL;
}

static size_t ending_length(const char *file_name)
{
    for (const char *const *ending = archive_endings; *ending; ending++) {
        if (text_ends(file_name, *ending))
            return strlen(*ending);
    }
    return 0;
}

bool requirement_is_archive(const char *file_name)
{
    return ending_length(file_name) > 0;
}

bool requirement_of_file(struct arena *arena, const char *file_name, const char **project,
                         const char **version)
{
    char *stem = arena_slice(arena, file_name, strlen(file_name) - ending_length(file_name));
    bool is_wheel = text_ends(file_name, ".whl");
    char *dash = is_wheel ? strchr(stem, '-') : strrchr(stem, '-');
    if (!dash || dash == stem || !isdigit((unsigned char)dash[1]))
        return false;
    *dash = '\0';
    *project = pypi_project(arena, stem);
    *version = arena_slice(arena, dash + 1, strcspn(dash + 1, "-"));
    return true;
}
