/* This tells whether a project's bundle has to be built again. */
#include "recipe/lock_changes.h"
#include "workflows/build.h"

bool build_is_from(struct arena *arena, const char *path, const char *name)
{
    auto_error struct error ignored = { 0 };
    struct manifest_file manifest;
    return manifest_read(arena, path, &manifest, &ignored) == 0 &&
           text_equal(json_get_text(manifest.document, "name"), name);
}

static bool has_same_options(struct arena *arena, const struct json *options,
                             const struct build_request *request)
{
    struct texts built = { 0 }, wanted = { 0 };
    JSON_EACH (folder, json_get(options, "cuda_from"))
        LIST_ADD(arena, &built, json_text(folder));
    LIST_EACH (folder, &request->cuda_from) {
        auto_error struct error ignored = { 0 };
        const char *real = folder;
        file_absolute(arena, folder, &real, &ignored);
        LIST_ADD(arena, &wanted, real);
    }
    return json_is_true(json_get(options, "dev")) == request->dev &&
           json_is_true(json_get(options, "bytecode")) == request->bytecode &&
           text_equal(texts_join(arena, &built, "\n"), texts_join(arena, &wanted, "\n"));
}

bool build_is_current(struct arena *arena, const struct build_request *request,
                      struct recipe *recipe, struct build_result *result)
{
    auto_error struct error ignored = { 0 };
    struct manifest_file manifest;
    struct recipe *own = NULL;
    struct lock *built = NULL, *wanted = NULL;
    if (manifest_read(arena, request->output, &manifest, &ignored) < 0 ||
        !has_same_options(arena, manifest.document, request) ||
        recipe_load(arena, arena_format(arena, "%s/share/tfbundle/recipe.json", request->output),
                    &own, &ignored) < 0 ||
        lock_load_any(arena, own, &built, &ignored) < 0 || !built ||
        lock_load(arena, recipe, &wanted, &ignored) < 0 ||
        !text_equal(built->recipe_sha256, wanted->recipe_sha256) ||
        lock_changes(arena, built, wanted).count)
        return false;
    *result = (struct build_result){ recipe, .path = request->output };
    snprintf(result->summary.id, sizeof(result->summary.id), "%.*s", MANIFEST_ID_DIGITS,
             manifest.digest.hex);
    return true;
}
