/* A tar or OCI export holds the hashes of its own members, so it proves itself. */
#include "bundle/manifest.h"
#include "formats/reader.h"
#include "image/recognise.h"
#include "image/tree.h"

enum {
    MANIFEST_LIMIT_BYTES = 256 << 20
};

struct survey {
    struct arena *arena;
    struct map members; /* It maps a path to its SHA-256, or to a link's target. */
    size_t count;
    const char *top; /* The first member is this directory. */
    const char *manifest;
    bool has_our_config;
};

/* tar itself would have given a file that someone added or edited the time of that day. */
static int note_member(void *context, const struct member *member, struct error *err)
{
    struct survey *survey = context;
    struct arena *arena = survey->arena;
    const char *name = arena_copy(arena, member->name), *value = member->link;
    if (member->time != IMAGE_TIME)
        return error_set(err, "another program wrote it");
    if (!survey->top)
        survey->top = name;
    if (member->type == MEMBER_FOLDER)
        return 0;
    if (member->type == MEMBER_HARDLINK)
        value = map_get(&survey->members, member->link);
    if (member->type == MEMBER_FILE) {
        auto_hash struct hash *hash = hash_new();
        auto_buffer struct buffer text = { 0 };
        bool is_manifest = text_equal(text_after(name, survey->top), "/" MANIFEST_PATH);
        for (ssize_t got = STREAM_CHUNK_BYTES; got == STREAM_CHUNK_BYTES;) {
            text.size = is_manifest && text.size < MANIFEST_LIMIT_BYTES ? text.size : 0;
            char *chunk = buffer_reserve(&text, STREAM_CHUNK_BYTES);
            got = stream_fill(member->content, chunk, STREAM_CHUNK_BYTES, err);
            if (got < 0)
                return -1;
            hash_add(hash, chunk, (size_t)got);
            chunk[got] = '\0';
            text.size += (size_t)got;
        }
        survey->has_our_config |=
            text_after(name, "blobs/") && strstr(text.data, "\"created_by\":\"tfbundle: ");
        survey->manifest = is_manifest ? arena_copy(arena, text.data) : survey->manifest;
        value = arena_copy(arena, hash_finish(hash).hex);
    }
    if (text_after(name, "blobs/") && !text_equal(value, path_base(name)))
        return error_set(err, "a layer differs from its name");
    map_put(arena, &survey->members, name, value ? arena_copy(arena, value) : NULL);
    survey->count += !text_after(name, "blobs/sha256/");
    return 0;
}

static bool take_survey(const char *path, struct survey *survey)
{
    return reader_walk_file(path, (struct visitor){ note_member, survey, .is_root = true },
                            IGNORE_ERROR) == 0;
}

bool tar_is_ours(const char *path)
{
    auto_arena struct arena *arena = arena_new();
    struct survey survey = { .arena = arena };
    struct json *manifest = NULL;
    if (!take_survey(path, &survey) || !survey.manifest ||
        json_parse_large(arena, path, bytes_of_text(survey.manifest), &manifest, IGNORE_ERROR) < 0)
        return false;
    size_t count = 1;
    JSON_EACH (file, json_get(manifest, "files")) {
        const char *name = json_get_text(file, "path"), *link = json_get_text(file, "link");
        if (!name ||
            !text_equal(map_get(&survey.members, arena_format(arena, "%s/%s", survey.top, name)),
                        link ? link : json_get_text(file, "sha256")))
            return false;
        count++;
    }
    return count == survey.count;
}

bool oci_is_ours(const char *path)
{
    auto_arena struct arena *arena = arena_new();
    struct survey survey = { .arena = arena };
    return take_survey(path, &survey) && survey.has_our_config && survey.count == 3 &&
           text_equal(survey.top, "oci-layout") && map_get(&survey.members, "index.json") &&
           map_get(&survey.members, "manifest.json");
}
