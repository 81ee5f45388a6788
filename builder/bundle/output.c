#include "bundle/output.h"

#include "base/hash.h"
#include "base/publish.h"
#include "bundle/destination.h"

enum {
    OLD_LIMIT_BYTES = 16 << 20
};

/* The seal takes the place of the text's `ending`. */
static const struct seal {
    const char *ending, *before, *after;
} seals[] = {
    [SEAL_SHELL] = { "", "# sha256 ", "\n" },
    [SEAL_LUA] = { "", "-- sha256 ", "\n" },
    [SEAL_ROFF] = { "", ".\\\" sha256 ", "\n" },
    [SEAL_JSON] = { "\n}\n", ",\n  \"metadata\": {\"tfbundle_sha256\": \"", "\"}\n}\n" },
};

const char *output_seal(struct arena *arena, const char *text, enum output_seal form)
{
    const struct seal *seal = &seals[form];
    return arena_format(arena, "%.*s%s%s%s", (int)(strlen(text) - strlen(seal->ending)), text,
                        seal->before, hash_bytes(text, strlen(text)).hex, seal->after);
}

/* Returns NULL unless the text has a seal that fits it. */
static const char *without_seal(struct arena *arena, const char *text)
{
    for (enum output_seal form = 0; form < COUNT_OF(seals); form++) {
        const struct seal *seal = &seals[form];
        int length = (int)(strlen(text) - strlen(output_seal(arena, seal->ending, form)));
        const char *plain = arena_format(arena, "%.*s%s", length, text, seal->ending);
        if (text_equal(output_seal(arena, plain, form), text))
            return plain;
    }
    return NULL;
}

/* Returns NULL for a file that is no text, or cannot be read. */
static const char *read_text(struct arena *arena, const char *path)
{
    if (file_size(path) < 0)
        return NULL;
    const char *text = file_read_or_empty(arena, path, OLD_LIMIT_BYTES);
    return (int64_t)strlen(text) == file_size(path) ? text : NULL;
}

bool output_is_ours(const char *path, const char *fresh)
{
    auto_arena struct arena *arena = arena_new();
    const char *old = read_text(arena, path);
    return old && (without_seal(arena, old) || text_equal(old, fresh) ||
                   (fresh && text_equal(old, without_seal(arena, fresh))));
}

static bool is_replaceable(struct arena *arena, const struct output *output, const char *path)
{
    const char *old = read_text(arena, path);
    return output_is_ours(path, output->text) ||
           (old && output->is_ours && output->is_ours(old, NULL));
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
