/* These are edge cases of pure functions that are awkward to reach through a build. */
#include <string.h>

#include "base/hash.h"
#include "base/path.h"
#include "base/url.h"
#include "common/versions.h"
#include "formats/makeself.h"
#include "groups.h"
#include "packaging/pypi.h"

static struct bytes bytes_of(const char *text)
{
    return (struct bytes){ text, strlen(text) };
}

static void test_paths(void **arena)
{
    assert_string_equal(path_fold(*arena, "a/b", "..//./c"), "a/c");
    assert_null(path_fold(*arena, "a", "../../a"));
    assert_string_equal(path_from_link(*arena, "lib64/x", "lib/x"), "../lib/x");
    assert_string_equal(path_from_link(*arena, "lib/x", "lib/x.1"), "x.1");
    assert_string_equal(path_for_shell(*arena, "it's"), "'it'\\''s'");
    assert_false(path_is_plain("a/../b") || path_is_plain("/a") || path_is_plain("") ||
                 path_is_plain("\xff"));
}

static void test_versions_are_numbers(void **arena)
{
    (void)arena;
    assert_true(version_compare("2.9", "2.17") < 0);
    assert_true(version_compare("2.2.5", "2.2") > 0);
    assert_int_equal(version_compare("1.13.0rc1", "1.13"), 0);
}

static void test_hash_of_nothing(void **arena)
{
    struct digest digest = hash_bytes("", 0);
    assert_string_equal(hash_base64(*arena, &digest),
                        "47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU");
}

static void test_credentials_stay_on_their_server(void **arena)
{
    const char *index = "https://u:p@a.invalid/simple/x/";
    assert_string_equal(url_resolve(*arena, index, "../f#sha256=0", index),
                        "https://u:p@a.invalid/simple/f");
    assert_string_equal(url_resolve(*arena, index, "//b.invalid/f", index), "https://b.invalid/f");
    assert_string_equal(url_resolve(*arena, index, "http://a.invalid/f", index),
                        "http://a.invalid/f");
    assert_null(url_resolve(*arena, index, "file:///etc/passwd", index));
    assert_string_equal(url_redact(*arena, "at https://u:p@q@h/a@b"), "at https://***@h/a@b");
}

static void test_index_links(void **arena)
{
    const char *page = "<a href='xa+1.whl'>a+1.whl</a><A HREF = /f/a&#43;1.whl?x=1&amp;y#z>";
    struct texts links = pypi_find_links(*arena, bytes_of(page), "a+1.whl", NULL);
    assert_string_equal(texts_join(*arena, &links, " "), "/f/a+1.whl?x=1&y#z");
    assert_int_equal(pypi_find_links(*arena, bytes_of("<a href="), "a.whl", NULL).count, 0);
    page = "<a href=cpu/a.whl#sha256=aa><a href=cu90/a.whl#sha256=bb>";
    assert_int_equal(pypi_find_links(*arena, bytes_of(page), "a.whl", "cc").count, 2);
    links = pypi_find_links(*arena, bytes_of(page), "a.whl", "bb");
    assert_string_equal(texts_join(*arena, &links, " "), "cu90/a.whl#sha256=bb");
}

static void test_makeself_headers(void **arena)
{
    (void)arena;
    auto_error struct error err = { 0 };
    struct makeself_layout layout;
    const char *script = "#!/bin/sh\nfilesizes=\"3 40\"\n\toffset=`head -n 3 \"$1\"`\n";
    assert_int_equal(makeself_parse(bytes_of(script), &layout, &err), 0);
    assert_int_equal(layout.offset, strlen(script));
    assert_int_equal(layout.count, 2);
    assert_int_equal(layout.sizes[1], 40);
    assert_int_equal(
        makeself_parse(bytes_of("#!/bin/sh\nskip=\"99999999999999999999\"\n"), &layout, &err), -1);
}

int main(void)
{
    auto_arena struct arena *arena = arena_new();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(test_paths, arena),
        cmocka_unit_test_prestate(test_versions_are_numbers, arena),
        cmocka_unit_test_prestate(test_hash_of_nothing, arena),
        cmocka_unit_test_prestate(test_credentials_stay_on_their_server, arena),
        cmocka_unit_test_prestate(test_index_links, arena),
        cmocka_unit_test_prestate(test_makeself_headers, arena),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + group_turns(arena) +
           group_url_secrets(arena);
}
