#include "recipe/revisions.h"

#include "base/embedded.h"
#include "formats/json.h"

/* The file is compiled in, and the tests read it, so it cannot fail to parse. */
static const struct json *load_corrections(struct arena *arena)
{
    auto_error struct error ignored = { 0 };
    struct json *rows = NULL;
    json_parse(arena, "corrections.json", embedded_find("revisions/corrections.json"), &rows,
               &ignored);
    return rows;
}

int revisions_last_earlier(void)
{
    auto_arena struct arena *arena = arena_new();
    int last = 0;
    JSON_EACH (row, load_corrections(arena))
        last = (int)json_count(json_get(row, "revision"));
    return last;
}

struct bytes revisions_find(const char *name, int revision, const char *suffix)
{
    auto_arena struct arena *arena = arena_new();
    for (; revision != REVISION_NEWEST && revision <= revisions_last_earlier(); revision++) {
        struct bytes earlier =
            embedded_find(arena_format(arena, "revisions/%s@%d%s", name, revision, suffix));
        if (earlier.data)
            return earlier;
    }
    return embedded_find(arena_format(arena, "recipes/%s%s", name, suffix));
}

const char *revisions_describe(struct arena *arena, const char *name, int revision)
{
    struct texts corrections = { 0 };
    JSON_EACH (row, load_corrections(arena)) {
        if (revision != REVISION_NEWEST && json_count(json_get(row, "revision")) >= revision)
            texts_add_all(arena, &corrections, json_get_text(json_get(row, "corrections"), name),
                          NULL);
    }
    return corrections.count ? texts_join(arena, &corrections, ", and ") : NULL;
}
