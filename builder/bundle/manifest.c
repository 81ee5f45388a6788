#include "bundle/manifest.h"

#include "formats/schema.h"
#include "version.h"

enum {
    SIZE_LIMIT_BYTES = 256 << 20
};

void manifest_add_needs(struct json *document, const struct needs *needs)
{
    struct json *object = json_add_object(document, "needs");
    json_add_text(object, "glibc", needs->glibc);
    json_add_texts(object, "cpu", &needs->cpu);
    json_add_text(object, "cuda", needs->cuda);
    json_add_text(object, "driver", needs->driver);
    json_add_text(object, "cudnn", needs->cudnn);
    json_add_text(object, "cudnn_release", needs->cudnn_release);
    if (needs->cublas_patched)
        json_add_bool(object, "cublas_patched", true);
    if (needs->cufft_replaced)
        json_add_bool(object, "cufft_replaced", true);
    json_add_text(object, "framework", needs->framework);
    if (needs->preload.count)
        json_add_texts(object, "preload", &needs->preload);
    json_add_texts(object, "libraries", &needs->libraries);
    json_add_bool(object, "gpu_code_complete",
                  needs->gpu_code.count > 0 && !needs->gpu_code_incomplete);
    struct json *rows = json_add_array(object, "gpu_code");
    LIST_EACH (code, &needs->gpu_code) {
        struct json *row = json_add_object(rows, NULL);
        json_add_text(row, "file", code->file);
        json_add_texts(row, "sass", &code->targets.sass);
        json_add_texts(row, "ptx", &code->targets.ptx);
        json_add_text(row, "ptx_isa", code->targets.ptx_isa);
        json_add_text(row, "compiled_for", code->compiled_for);
    }
}

void manifest_add_gaps(struct json *document, const struct gaps *gaps)
{
    struct json *rows = json_add_array(document, "gaps");
    LIST_EACH (gap, gaps) {
        struct json *entry = json_add_object(rows, NULL);
        json_add_text(entry, "file", gap->file);
        json_add_text(entry, "package", gap->package);
        json_add_text(entry, "library", gap->library);
        json_add_text(entry, "symbol", gap->symbol);
        json_add_text(entry, "problem", gap->text);
        json_add_text(entry, "reason", gap->reason);
    }
}

static void add_packages(struct json *document, const struct manifest *manifest)
{
    struct json *packages = json_add_array(document, "packages");
    LIST_EACH (package, &manifest->packages) {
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

static int add_manifest(struct json *document, struct stage *stage, const struct stage_owner *owner,
                        struct manifest_summary *summary, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct stage_entries entries = stage_entries(stage, arena);
    add_files(document, &entries, summary);

    struct bytes content = bytes_of_text(json_print(arena, document));
    memcpy(summary->id, hash_bytes(content.data, content.size).hex, MANIFEST_ID_DIGITS);
    summary->id[MANIFEST_ID_DIGITS] = '\0';
    if (stage_add_bytes(stage, owner, MANIFEST_PATH, false, content, NULL, err) < 0)
        return -1;
    return stage_settle(stage, err);
}

int manifest_write(const struct manifest *manifest, struct stage *stage,
                   const struct stage_owner *owner, struct manifest_summary *summary,
                   struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    const struct recipe *recipe = manifest->recipe;
    struct json *document = json_new(arena);
    json_add_count(document, "format", MANIFEST_FORMAT);
    json_add_text(document, "tfbundle", TFBUNDLE_VERSION);
    json_add_text(document, "name", recipe->name);
    json_add_text(document, "summary", recipe->summary);
    json_add_text(document, "asked", recipe->asked);
    json_add_text(document, "platform", recipe->platform->machine);
    json_add_text(document, "recipe_sha256", manifest->recipe_sha256);
    json_add_text(document, "python", manifest->python);
    json_add_bool(document, "bytecode", manifest->bytecode && manifest->python);
    json_add_bool(document, "dev", manifest->dev);
    json_add_texts(document, "cuda_from", &manifest->cuda_from);
    manifest_add_needs(document, &manifest->needs);
    add_packages(document, manifest);
    if (manifest->projects)
        json_add_copy(document, "projects", manifest->projects);
    manifest_add_gaps(document, &manifest->gaps);
    return add_manifest(document, stage, owner, summary, err);
}

int manifest_write_packed(const struct bundle *bundle, struct stage *stage,
                          const struct stage_owner *owner, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct json *document = json_new(arena);
    JSON_EACH (member, bundle->manifest) {
        if (!text_equal(json_key(member), "files"))
            json_add_copy(document, json_key(member), member);
    }
    json_add_text(document, "packed_from", bundle->id);
    return add_manifest(document, stage, owner, &(struct manifest_summary){ 0 }, err);
}

bool manifest_is_bundle(const char *folder)
{
    auto_free char *path = text_format("%s/" MANIFEST_PATH, folder);
    return file_size(path) >= 0;
}

bool manifest_is_id(const char *name)
{
    return strlen(name) == MANIFEST_ID_DIGITS && strspn(name, "0123456789abcdef") == strlen(name);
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
    *out =
        (struct manifest_file){ NULL, hash_bytes(text.data, text.size), .size_bytes = text.size };
    if (json_parse_large(arena, path, (struct bytes){ text.data, text.size }, &out->document, err) <
        0)
        return error_add_line(err, "The manifest is damaged; build the bundle again with --force.");
    if (schema_check_format(path, out->document, MANIFEST_FORMAT, err) < 0)
        return -1;
    out->platform = platform_stored(json_get_text(out->document, "platform"));
    if (!out->platform)
        return error_set(err,
                         "%s is for the processor '%s'; this tfbundle knows only " PLATFORM_CHOICES,
                         path, json_get_text(out->document, "platform"));
    if (json_count(json_get(out->document, "format")) < 0 ||
        !json_first(json_get(out->document, "files")))
        return error_set(
            err, "%s has no format number or lists no files; build the bundle again with --force",
            path);
    return 0;
}
