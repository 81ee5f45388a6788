#include "base/url_secrets.h"

#include "groups.h"

static void test_each_place_in_an_address(void **arena)
{
    static const struct {
        const char *typed, *shown, *stored;
    } rows[] = {
        { "https://me:pw@h.org/a", "https://***@h.org/a", "https://h.org/a" },
        { "https://token@h.org/a@v1", "https://***@h.org/a@v1", "https://h.org/a@v1" },
        { "https://me@lab.org:p#w?@h/a", "https://***@h/a", "https://h/a" },
        { "git+https://me:p/w@h.org/a@v1", "git+https://***@h.org/a@v1", "git+https://h.org/a@v1" },
        { "git+https://me:p/w@h/a@v1", "git+https://***@h/a@v1", "git+https://h/a@v1" },
        { "https://me:12/34@h.org/a", "https://***@h.org/a", "https://h.org/a" },
        { "https://me:/pw@10.0.0.1:80/a", "https://***@10.0.0.1:80/a", "https://10.0.0.1:80/a" },
        { "https://me:p@s/s@h.org/a", "https://***@h.org/a", "https://h.org/a" },
        { "https://to/ken@h.org/a", "https://***@h.org/a", "https://h.org/a" },
        { "https://me:p w@h.org/a", "https://***@h.org/a", "https://h.org/a" },
        { "https://${A}:${B}@h.org", "https://***@h.org", "https://h.org" },
        { "ssh://me:pw@h.org/a", "ssh://me:***@h.org/a", "ssh://me@h.org/a" },
        { "https://h.org/t/tk-12/c/a", "https://h.org/t/***/c/a", "https://h.org/c/a" },
        { "https://h.org/c/t/tk-12/a", "https://h.org/c/t/***/a", "https://h.org/c/a" },
        { "https://h.org/a?token=abcd", "https://h.org/a?token=***", "https://h.org/a" },
        { "https://h.org/a?s=abcd&dl=1", "https://h.org/a?s=***&dl=1", "https://h.org/a?dl=1" },
        { "git+https://h.org/a?k=abcd@v1#egg=b", "git+https://h.org/a?k=***#egg=b",
          "git+https://h.org/a@v1#egg=b" },
        { "https://h.org/a?k=abcd ; b", "https://h.org/a?k=*** ; b", "https://h.org/a ; b" },
        { "https://h.org/a?abcd", "https://h.org/a?***", "https://h.org/a" },
        { "https://h.org/a?abcd==", "https://h.org/a?***", "https://h.org/a" },
        { "https://h.org/a#k=abcd&egg=name", "https://h.org/a#k=***&egg=name",
          "https://h.org/a#egg=name" },
        { "https://h.org/a?k=abcd; os_name", "https://h.org/a?k=***; os_name",
          "https://h.org/a; os_name" },
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_string_equal(url_redact(*arena, rows[i].typed), rows[i].shown);
        assert_string_equal(url_without_secrets(*arena, rows[i].typed), rows[i].stored);
    }
}

static void test_what_only_looks_like_a_secret_stays(void **arena)
{
    static const char *const texts[] = {
        "git+ssh://git@h.org/a.git@v1#egg=name&subdirectory=inner",
        "git+git@h.org:lab/a.git@1.2.3",
        "git+https://h.org:8443/a.git@release.next/b",
        "git+http://gitlab:8080/a@feature/b",
        "http://[::1]:80/a@b",
        "https://h.org/packages/source/t/tf-slim/tf_slim-1.0.tar.gz",
        "https://h.org/a.whl?raw=true&ref=feature#sha256=0123abcd",
        "file:///home/me@lab.org/t/tom/a?bcde",
        "file:../a@b",
        "/scratch/t/tom/r.txt:3: a@b is not known",
        "http://127.0.0.1:80: refused; tell root@h.org",
        "ssh -L 88:node:88 me@h.org",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_string_equal(url_redact(*arena, texts[i]), texts[i]);
        assert_ptr_equal(url_without_secrets(*arena, texts[i]), texts[i]);
    }
}

static void test_sentences(void **arena)
{
    static const struct pair rows[] = {
        { "--proxy=me:pw@h:80: no", "--proxy=***@h:80: no" },
        { "the channel me:p/w@h.org/t/abcd/c", "the channel ***@h.org/t/***/c" },
        { "'h.org/simple?token=abcd' is absent", "'h.org/simple?token=***' is absent" },
        { "'/here/https:/me:pw@h/a?k=abcd'", "'/here/https:/***@h/a?k=***'" },
        { "(http://h/a?k=abcd), http://me:pw@h.", "(http://h/a?k=***), http://***@h." },
        { "http://a.org/https://me:pw@h/b", "http://a.org/https://***@h/b" },
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(url_redact(*arena, rows[i].key), rows[i].value);
}

static void test_the_value_of_a_variable(void **arena)
{
    const char *url = "https://h.org/abc123/postgres/a";
    setenv("LAB_TOKEN", "abc123", 1);
    setenv("LAB_PASSWORD", "postgres", 1);
    assert_string_equal(url_redact(*arena, "abc123 is refused"), "*** is refused");
    assert_string_equal(url_without_typed_secrets(*arena, url), "https://h.org/postgres/a");
    assert_ptr_equal(url_without_secrets(*arena, url), url);
    unsetenv("LAB_TOKEN");
    unsetenv("LAB_PASSWORD");
}

/* Every message passes through this, so no text may make it loop, or read too far. */
static void test_a_login_is_hidden_after_any_text(void **unused)
{
    static const char *const pieces[] = { "git+https:", "ssh:", "/", "//",    ":",   "@",
                                          "?",          "#",    "&", "=",     "/t/", " ",
                                          "'",          ";",    "[", "h.org", "80",  ".git" };
    uint64_t state = 1;
    (void)unused;
    for (int round = 0; round < 20000; round++) {
        auto_arena struct arena *arena = arena_new();
        const char *text = "";
        for (int i = 0; i < round % 12; i++) {
            state = text_hash("next", state);
            text = arena_format(arena, "%s%s", text, pieces[(state >> 20) % COUNT_OF(pieces)]);
        }
        url_redact(arena, url_without_secrets(arena, text));
        text = url_redact(arena, arena_format(arena, "%s https://me:hunter@h.org/a", text));
        assert_null(strstr(text, "hunter"));
    }
}

int group_url_secrets(struct arena *arena)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(test_each_place_in_an_address, arena),
        cmocka_unit_test_prestate(test_what_only_looks_like_a_secret_stays, arena),
        cmocka_unit_test_prestate(test_sentences, arena),
        cmocka_unit_test_prestate(test_the_value_of_a_variable, arena),
        cmocka_unit_test(test_a_login_is_hidden_after_any_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
