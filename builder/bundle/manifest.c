#include "bundle/manifest.h"

#include <string.h>

#include "audit/needs.h"
#include "base/file.h"
#include "formats/schema.h"
#include "version.h"

enum {
    SIZE_LIMIT_BYTES = 256 << 20
};

void manifest_add_gpu_needs(struct json *object, const struct recipe *recipe)
{
    json_add_text(object, "cuda", recipe->cuda);
    json_add_text(object, "driver", recipe_driver(recipe));
}

static void add_packages(struct json *document, const struct assembly *assembly)
{
    struct json *packages = json_add_array(document, "packages");
    LIST_EACH (package, &assembly->packages) {
        struct json *entry = lock_add_package_json(packages, package->locked);
        if (package->skipped_scripts.count)
            json_add_texts(entry, "skipped_scripts", &package->skipped_scripts);
    }
}

static void add_files(struct json *document, const struct stage_entries *entries,
                      struct manifest_summary *summary)
{
    struct json *files = json_add_array(document, "files");
    LIST_EACH (entry, entries) {
        struct json *file = json_add_object(files, NULL);
        json_add_text(file, "path", entry->path);
        json_add_text(file, "link", entry->link);
        if (!entry->link) {
            json_add_text(file, "mode", entry->executable ? "755" : "644");
            json_add_count(file, "size", entry->size_bytes);
            json_add_text(file, "sha256", entry->digest.hex);
        }
        json_add_text(file, "package", entry->owner->name);
        summary->size_bytes += entry->size_bytes;
    }
    summary->file_count = entries->count;
}

int manifest_write(const struct assembly *assembly, const struct audit *audit,
                   struct manifest_summary *summary, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    const struct recipe *recipe = assembly->recipe;
    struct json *document = json_new(arena);
    json_add_count(document, "format", MANIFEST_FORMAT);
    json_add_text(document, "tfbundle", TFBUNDLE_VERSION);
    json_add_text(document, "name", recipe->name);
    json_add_text(document, "summary", recipe->summary);
    json_add_text(document, "recipe_sha256", assembly->lock->recipe_sha256);
    json_add_text(document, "python", assembly->python);
    json_add_bool(document, "bytecode", assembly->bytecode && assembly->python);
    json_add_bool(document, "dev", assembly->dev);
    json_add_texts(document, "cuda_from", &assembly->cuda_from);
    needs_add_json(document, &audit->needs);
    add_packages(document, assembly);
    audit_add_gaps_json(document, audit);
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    add_files(document, &entries, summary);

    const char *text = json_print(arena, document);
    struct bytes content = { text, strlen(text) };
    summary->id = arena_slice(assembly->arena, hash_bytes(content.data, content.size).hex,
                              MANIFEST_ID_DIGITS);
    if (stage_add_bytes(assembly->stage, &assembly->own, MANIFEST_PATH, false, content, NULL, err) <
        0)
        return -1;
    return stage_settle(assembly->stage, err);
}

bool manifest_is_bundle(const char *folder)
{
    auto_free char *path = text_format("%s/" MANIFEST_PATH, folder);
    return file_size(path) >= 0;
}

int manifest_read(struct arena *arena, const char *bundle, struct manifest_file *out,
                  struct error *err)
{
    const char *path = arena_format(arena, "%s/" MANIFEST_PATH, bundle);
    if (!manifest_is_bundle(bundle))
        return error_set(err, "'%s' is not a bundle: it has no readable " MANIFEST_PATH, bundle);
    auto_buffer struct buffer text = { 0 };
    if (file_read(path, SIZE_LIMIT_BYTES, &text, err) < 0)
        return -1;
    *out = (struct manifest_file){ NULL, hash_bytes(text.data, text.size), text.size };
    if (json_parse_large(arena, path, (struct bytes){ text.data, text.size }, &out->document, err) <
        0)
        return error_add_line(err, "The manifest is damaged; build the bundle again with --force.");
    if (schema_check_format(path, out->document, MANIFEST_FORMAT, err) < 0)
        return -1;
    if (json_count(json_get(out->document, "format")) < 0 ||
        !json_first(json_get(out->document, "files")))
        return error_set(
            err, "%s has no format number or lists no files; build the bundle again with --force",
            path);
    return 0;
}
