#include "bundle/bundle.h"

#include "bundle/manifest.h"

static void add_file(struct arena *arena, struct bundle *bundle, struct bundle_file found)
{
    struct bundle_file *file = arena_alloc(arena, sizeof(*file));
    *file = found;
    LIST_ADD(arena, &bundle->files, file);
    map_put(arena, &bundle->by_path, file->path, file);
    bundle->size_bytes += file->size_bytes;
}

static int read_record(struct arena *arena, struct bundle *bundle, const struct json *record,
                       struct error *err)
{
    int64_t size = json_count(json_get(record, "size"));
    struct bundle_file file = {
        .path = json_get_text(record, "path"),
        .package = json_get_text(record, "package"),
        .link = json_get_text(record, "link"),
        .sha256 = json_get_text(record, "sha256"),
        .size_bytes = size < 0 ? 0 : (uint64_t)size,
        .executable = text_equal(json_get_text(record, "mode"), "755"),
    };
    const char *problem = NULL;
    if (!file.path || !path_is_plain(file.path))
        problem = "this is no path inside the bundle";
    else if (map_get(&bundle->by_path, file.path) || text_equal(file.path, MANIFEST_PATH))
        problem = "this path is listed twice";
    else if (!file.package ||
             (!file.link && (size < 0 || !file.sha256 || !hash_is_hex(file.sha256))))
        problem = "this file lacks its package, size or hash";
    if (problem)
        return error_set(err, "%s/" MANIFEST_PATH ":%s: %s; build it again with --force",
                         bundle->root, json_place(arena, record), problem);
    add_file(arena, bundle, file);
    return 0;
}

int bundle_open(struct arena *arena, const char *path, struct bundle *bundle, struct error *err)
{
    struct manifest_file manifest;
    *bundle = (struct bundle){ 0 };
    if (file_absolute(arena, path, &bundle->root, err) < 0 ||
        manifest_read(arena, bundle->root, &manifest, err) < 0)
        return -1;
    bundle->manifest = manifest.document;
    bundle->platform = manifest.platform;
    bundle->id = arena_slice(arena, manifest.digest.hex, MANIFEST_ID_DIGITS);
    bundle->name = json_get_text(manifest.document, "name");
    bundle->summary = json_get_text(manifest.document, "summary");
    bundle->python = json_get_text(manifest.document, "python");
    if (!bundle->name || !path_is_plain(bundle->name) || path_base(bundle->name) != bundle->name)
        return error_set(err,
                         "%s/" MANIFEST_PATH " has no usable name; build it again with --force",
                         bundle->root);
    JSON_EACH (record, json_get(manifest.document, "files")) {
        if (read_record(arena, bundle, record, err) < 0)
            return -1;
    }
    add_file(arena, bundle,
             (struct bundle_file){ MANIFEST_PATH, "tfbundle", NULL,
                                   arena_copy(arena, manifest.digest.hex), manifest.size_bytes,
                                   false });
    map_put(arena, &bundle->by_path, EDITED_PATH,
            ARENA_NEW(arena, struct bundle_file, EDITED_PATH, .package = "tfbundle"));
    return 0;
}

int bundle_fail_on_damage(const char *root, const char *path, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    return error_set(
        err, "'%s/%s' is missing or differs from the manifest. Run: tfbundle verify --repair %s",
        root, path, path_for_shell(arena, root));
}
