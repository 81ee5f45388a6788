#include "assemble/wheel_secrets.h"

#include "base/embedded.h"
#include "base/url_secrets.h"
#include "formats/reader.h"

enum {
    METADATA_LIMIT_BYTES = 16 << 20
};

static int keep_metadata(void *metadata, const struct member *member, struct error *err)
{
    if (!text_matches(member->name, "*.dist-info/METADATA") || text_matches(member->name, "*/*/*"))
        return 0;
    return stream_collect(member->content, METADATA_LIMIT_BYTES, metadata, err);
}

static void add_without_secrets(struct buffer *clean, const char *metadata)
{
    auto_arena struct arena *arena = arena_new();
    while (*metadata) {
        const char *line = arena_slice(arena, metadata, strcspn(metadata, "\r\n"));
        int ending = (int)strspn(metadata + strlen(line), "\r\n");
        buffer_format(clean, "%s%.*s",
                      text_after(line, "Requires-Dist:") ? url_without_secrets(arena, line) : line,
                      ending, metadata + strlen(line));
        metadata += strlen(line) + (size_t)ending;
    }
}

int wheel_remove_secrets(const struct assembly *assembly, const char *path, struct error *err)
{
    auto_buffer struct buffer metadata = { 0 };
    auto_buffer struct buffer clean = { 0 };
    if (reader_walk_file(path, (struct visitor){ keep_metadata, &metadata, .spare = NULL }, err) <
        0)
        return -1;
    add_without_secrets(&clean, buffer_text(&metadata));
    if (text_equal(buffer_text(&clean), buffer_text(&metadata)))
        return 0;
    struct process process = assembly_python(assembly);
    process.input = (struct bytes){ clean.data, clean.size };
    texts_add_all(assembly->arena, &process.argv, "-c",
                  embedded_find("python/replace_metadata.py").data, path, NULL);
    if (process_run(assembly->arena, &process, err) < 0)
        return error_wrap(err, "taking a password out of its wheel");
    return 0;
}
