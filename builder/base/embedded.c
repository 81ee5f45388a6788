#include "base/embedded.h"

struct bytes embedded_find(const char *name)
{
    for (const struct embedded_file *file = embedded_files; file->name; file++) {
        if (text_equal(file->name, name))
            return (struct bytes){ file->data, (size_t)(file->end - file->data) };
    }
    return (struct bytes){ 0 };
}

const char *embedded_fill(struct arena *arena, const char *name, const struct pair *facts)
{
    const char *text = embedded_find(name).data;
    for (; facts->key; facts++)
        text = text_replace(arena, text, arena_format(arena, "@%s@", facts->key), facts->value);
    return text;
}
