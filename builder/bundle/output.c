#include "bundle/output.h"

#include "base/publish.h"
#include "bundle/destination.h"

enum {
    OLD_LIMIT_BYTES = 16 << 20
};

static bool is_replaceable(struct arena *arena, const struct output *output, const char *path)
{
    const char *old = file_read_or_empty(arena, path, OLD_LIMIT_BYTES);
    return (int64_t)strlen(old) == file_size(path) &&
           (text_equal(old, output->text) ||
            (output->is_ours && output->is_ours(old, output->context)));
}

int output_write(const struct output *output, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    const char *path = NULL;
    if (file_exists(output->path) && file_size(output->path) < 0)
        return error_set(err, "'%s' is not a file; name one, or move that away", output->path);
    if (file_absolute(arena, output->path, &path, err) < 0 ||
        destination_check_unshipped(output->path, err) < 0 ||
        folder_create(path_parent(arena, path), err) < 0)
        return -1;
    mode_t widest = text_after(output->text, "#!") ? 0777 : 0666;
    if (file_exists(path) && output->otherwise != OUTPUT_REPLACE &&
        !is_replaceable(arena, output, path)) {
        struct stat old;
        if (output->otherwise == OUTPUT_REFUSE)
            return error_set(err, "'%s' exists, with other content; --force replaces it",
                             output->path);
        widest &= stat(path, &old) == 0 ? old.st_mode | S_IRWXU : widest;
        if (publish_set_aside(path, path, err) < 0)
            return -1;
    }
    return publish_bytes(path, bytes_of_text(output->text), widest, err);
}
