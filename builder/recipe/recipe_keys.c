#include "recipe/recipe_keys.h"

#include <time.h>

#include "base/embedded.h"
#include "base/hash.h"
#include "base/url.h"
#include "common/settings.h"
#include "tables/framework.h"
#include "tables/platform.h"

bool recipe_is_name(const char *text)
{
    return text_is_word(text, "._-+") && *text != '.' && *text != '-';
}

bool recipe_is_version(const char *text)
{
    return text_is_word(text, "._-+!");
}

bool recipe_is_release(const char *text)
{
    size_t major = strspn(text, "0123456789");
    size_t minor = text[major] == '.' ? strspn(text + major + 1, "0123456789") : 0;
    return major > 0 && major < 3 && minor > 0 && minor < 3 && !text[major + 1 + minor];
}

/* A solver must not take a requirement for an option, a URL or another channel. */
bool recipe_is_requirement(const char *text)
{
    text += strspn(text, " ");
    return text_is_word((char[]){ *text, '\0' }, "_") && !strpbrk(text, "/@#\\") &&
           !strstr(text, "::");
}

/* A login is refused, because locks and bundles hold the URL and are shared. */
bool recipe_is_public_url(const char *text)
{
    auto_arena struct arena *arena = arena_new();
    const char *name = url_file_name(arena, text);
    return url_is_supported(text) && !url_has_login(text) && path_is_plain(name) &&
           !strchr(name, '/');
}

static bool is_file_path(const char *text)
{
    return path_is_plain(path_base(text));
}

bool recipe_is_day(const char *text)
{
    struct tm day = { 0 };
    const char *end = text_matches(text, "2[0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]")
                          ? strptime(text, "%F", &day)
                          : NULL;
    int named = day.tm_mday;
    return end && timegm(&day) > 0 && day.tm_mday == named;
}

bool recipe_is_index(const char *text)
{
    return url_is_supported(text) && !url_has_login(text) && !strpbrk(text, " \t");
}

/* ssh's "git@" is a user, and no secret. */
bool recipe_is_repository(const char *text)
{
    if (text_after(text, "ssh://") || text_after(text, "git://"))
        return !text_matches(text, "*://*:*@*") && !text_matches(text, "*://-*");
    return url_is_supported(text) && !url_has_login(text);
}

bool recipe_is_revision(const char *text)
{
    return text_is_word(text, "._-+/@!") && *text != '-';
}

bool recipe_is_variable(const char *text)
{
    bool is_ours = text_after(text, "TFBUNDLE_") || text_equal(text, "PYTHONHOME");
    for (size_t i = 0; i < SETTING_COUNT; i++)
        is_ours |= text_equal(text, settings[i].name);
    return !is_ours && text_is_word(text, "_") && !text_matches(text, "[0-9]*");
}

bool recipe_is_framework(const char *text)
{
    return framework_named(text) != NULL;
}

bool recipe_is_import(const char *text)
{
    auto_arena struct arena *arena = arena_new();
    struct texts words = texts_split(arena, text, " ");
    bool has_names = text_matches(text, "from [A-Za-z_]* import [A-Za-z_]*") &&
                     text_equal(words.items[2], "import");
    return text_is_word(text, " ._,") &&
           (has_names || (text_matches(text, "import [A-Za-z_]*") && words.count == 2)) &&
           !strchr(words.items[1], ',');
}

static bool is_source(const char *text)
{
    return recipe_is_index(text) || text_equal(text, "pypi") || text_equal(text, "none");
}

static bool is_index_strategy(const char *text)
{
    static const char *const words[] = { "first-index", "unsafe-first-match", "unsafe-best-match",
                                         NULL };
    return text_matches_any(text, words);
}

static bool is_place_of_pypi(const char *text)
{
    static const char *const words[] = { "first", "last", "never", NULL };
    return text_matches_any(text, words);
}

static bool is_sdist(const char *text)
{
    return text_equal(text, "sdist");
}

static bool is_destination(const char *text)
{
    auto_arena struct arena *arena = arena_new();
    return *text && path_fold(arena, "", text);
}

static bool is_smoke_test(const char *text)
{
    auto_free char *name = text_format("smoke/%s.py", text);
    return embedded_find(name).data || text_after(text, "import ");
}

static const struct schema_key file_keys[] = {
    { "name", SCHEMA_TEXT, true, recipe_is_name, "letters, digits and ._-+", NULL },
    { "version", SCHEMA_TEXT, true, recipe_is_version, "letters, digits and ._-+!", NULL },
    { "url", SCHEMA_TEXT, false, recipe_is_public_url,
      "an https://, http:// or file:/// URL of a file, without a password (use ~/.netrc)", NULL },
    { "path", SCHEMA_TEXT, false, is_file_path, "a file's path, relative to this recipe", NULL },
    { .name = "folder", .type = SCHEMA_TEXT },
    { "git", SCHEMA_TEXT, false, recipe_is_repository,
      "a repository's https://, ssh:// or file:/// URL, without a password", NULL },
    { "revision", SCHEMA_TEXT, false, recipe_is_revision, "a branch, a tag or a commit", NULL },
    { "subdirectory", SCHEMA_TEXT, false, path_is_plain, "a directory inside the repository",
      NULL },
    { "extras", SCHEMA_TEXTS, false, recipe_is_name, "names of the project's extras", NULL },
    { "as", SCHEMA_TEXT, false, is_sdist, "\"sdist\", for a Python source archive", NULL },
    { "sha256", SCHEMA_TEXT, false, hash_is_hex, "the 64 lower-case digits that sha256sum prints",
      NULL },
    { .name = "size", .type = SCHEMA_COUNT },
    { .name = "license", .type = SCHEMA_TEXT },
    { "take", SCHEMA_TEXT_MAP, false, is_destination,
      "a destination inside the bundle, like \"lib/\"", NULL },
    { 0 },
};

const struct schema_key recipe_keys[] = {
    { .name = "format", .type = SCHEMA_COUNT, .required = true },
    { .name = "extends", .type = SCHEMA_TEXT },
    { .name = "summary", .type = SCHEMA_TEXT },
    { .name = "asked", .type = SCHEMA_TEXT },
    { "framework", SCHEMA_TEXT, false, recipe_is_framework, "\"tensorflow\", \"torch\" or \"jax\"",
      NULL },
    { "cuda", SCHEMA_TEXT, false, recipe_is_release, "a release such as \"11.8\"", NULL },
    { "platform", SCHEMA_TEXT, false, platform_is_machine, PLATFORM_CHOICES, NULL },
    { "glibc", SCHEMA_TEXT, false, recipe_is_release, "a release such as \"2.17\"", NULL },
    { "gpus", SCHEMA_TEXTS, false, recipe_is_release, "compute capabilities such as \"8.0\"",
      NULL },
    { "conda", SCHEMA_TEXTS, false, recipe_is_requirement,
      "conda-forge packages such as \"python=3.9\"", NULL },
    { "pip", SCHEMA_TEXTS, false, recipe_is_requirement,
      "requirements such as \"numpy<2\"; a URL or a local file goes under \"files\"", NULL },
    { "engine", SCHEMA_TEXTS, false, recipe_is_requirement,
      "requirements such as \"tensorflow[and-cuda]==2.22.0\"", NULL },
    { "constraints", SCHEMA_TEXTS, false, recipe_is_requirement,
      "version specifiers such as \"numpy<2\"", NULL },
    { "overrides", SCHEMA_TEXTS, false, recipe_is_requirement,
      "version specifiers such as \"numpy==1.19.5\"", NULL },
    { "as_of", SCHEMA_TEXT, false, recipe_is_day, "a day such as \"2020-06-30\"", NULL },
    { "indexes", SCHEMA_TEXTS, false, recipe_is_index,
      "URLs of simple indexes, without a password (use ~/.netrc)", NULL },
    { "find_links", SCHEMA_TEXTS, false, recipe_is_index,
      "URLs of pages or directories of wheels, without a password (use ~/.netrc)", NULL },
    { "sources", SCHEMA_TEXT_MAP, false, is_source,
      "for each project an index's URL without a password, or \"pypi\" or \"none\"", NULL },
    { "index_strategy", SCHEMA_TEXT, false, is_index_strategy,
      "\"first-index\", \"unsafe-first-match\" or \"unsafe-best-match\"", NULL },
    { "pypi", SCHEMA_TEXT, false, is_place_of_pypi, "\"first\", \"last\" or \"never\"", NULL },
    { "sdists", SCHEMA_TEXTS, false, recipe_is_name, "project names without versions", NULL },
    { .name = "omit", .type = SCHEMA_TEXT_MAP },
    { .name = "files", .type = SCHEMA_OBJECTS, .members = file_keys },
    { "opens", SCHEMA_TEXTS, false, recipe_is_name, "library names such as \"libcudnn.so.7\"",
      NULL },
    { .name = "global", .type = SCHEMA_TEXTS },
    { .name = "optional", .type = SCHEMA_TEXT_MAP },
    { .name = "exclude", .type = SCHEMA_TEXTS },
    { .name = "headers", .type = SCHEMA_TEXTS },
    { .name = "variables", .type = SCHEMA_TEXT_MAP },
    { .name = "compilers", .type = SCHEMA_FLAG },
    { "expose", SCHEMA_TEXTS, false, recipe_is_name, "program names such as \"ffmpeg\"", NULL },
    { "imports", SCHEMA_TEXTS, false, recipe_is_import,
      "statements such as \"import yaml\" or \"from torch import nn, optim\"", NULL },
    { "smoke", SCHEMA_TEXT, false, is_smoke_test,
      "\"tensorflow-0\", \"tensorflow-1\", \"tensorflow-2\", \"torch\", \"jax\", or Python code "
      "that starts with \"import \"",
      NULL },
    { 0 },
};
