#include "formats/notebook.h"

#include "formats/json.h"

enum {
    SIZE_LIMIT_BYTES = 64 << 20 /* Most of a large notebook is pictures. */
};

static void add_cells(struct arena *arena, const struct json *sheet, struct texts *cells)
{
    JSON_EACH (cell, json_get(sheet, "cells")) {
        const struct json *source = json_get(cell, json_get(cell, "input") ? "input" : "source");
        struct texts lines = { 0 };
        LIST_ADD(arena, &lines, json_text(source));
        JSON_EACH (line, source)
            LIST_ADD(arena, &lines, json_text(line));
        if (text_equal(json_get_text(cell, "cell_type"), "code"))
            LIST_ADD(arena, cells, texts_join(arena, &lines, ""));
    }
}

int notebook_read_cells(struct arena *arena, const char *path, struct texts *cells,
                        struct error *err)
{
    struct json *document = NULL;
    if (json_read_file(arena, path, SIZE_LIMIT_BYTES, &document, err) < 0)
        return -1;
    const char *language =
        json_get_text(json_get(json_get(document, "metadata"), "language_info"), "name");
    if (language && !strcasestr(language, "python"))
        return 0;
    add_cells(arena, document, cells);
    JSON_EACH (sheet, json_get(document, "worksheets"))
        add_cells(arena, sheet, cells);
    return 0;
}
