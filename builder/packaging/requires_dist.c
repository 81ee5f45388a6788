#include "packaging/requires_dist.h"

#include "packaging/pypi.h"

static const char *choose_extras(struct arena *arena, const char *line, const struct texts *extras)
{
    const char *test = strstr(line, "extra == ");
    if (!test || !test[strlen("extra == ")])
        return line;
    const char *name = test + strlen("extra == '"), *end = name + strcspn(name, "'\"");
    const char *found = pypi_project(arena, arena_slice(arena, name, (size_t)(end - name)));
    LIST_EACH (extra, extras) {
        if (text_equal(pypi_project(arena, extra), found))
            return arena_format(arena, "%.*s%s", (int)(name - line), line, end);
    }
    return line;
}

struct texts requires_dist_list(struct arena *arena, const char *metadata,
                                const struct texts *extras)
{
    const char *body = strstr(metadata, "\n\n");
    struct texts found = { 0 },
                 lines = texts_split(arena,
                                     body ? arena_slice(arena, metadata, (size_t)(body - metadata))
                                          : metadata,
                                     "\r\n");
    LIST_EACH (line, &lines) {
        const char *value = pypi_header(arena, line, "Requires-Dist");
        if (value)
            LIST_ADD(arena, &found, choose_extras(arena, value, extras));
    }
    return found;
}
