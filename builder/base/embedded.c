#include "base/embedded.h"

struct bytes embedded_find(const char *name)
{
    for (const struct embedded_file *file = embedded_files; file->name; file++) {
        if (text_equal(file->name, name))
            return (struct bytes){ file->data, (size_t)(file->end - file->data) };
    }
    return (struct bytes){ 0 };
}
