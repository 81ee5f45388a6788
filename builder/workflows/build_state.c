/* This tells whether a project's bundle has to be built again. */
#include "bundle/verify.h"
#include "packaging/project_tree.h"
#include "workflows/build.h"

bool build_is_from(struct arena *arena, const char *path, const char *name)
{
    struct manifest_file manifest;
    return manifest_read(arena, path, &manifest, IGNORE_ERROR) == 0 &&
           text_equal(json_get_text(manifest.document, "name"), name);
}

static bool has_same_options(struct arena *arena, const struct json *options,
                             const struct build_request *request)
{
    struct texts built = { 0 }, wanted = { 0 };
    JSON_EACH (folder, json_get(options, "cuda_from"))
        LIST_ADD(arena, &built, json_text(folder));
    LIST_EACH (folder, &request->cuda_from) {
        const char *real = folder;
        file_absolute(arena, folder, &real, IGNORE_ERROR);
        LIST_ADD(arena, &wanted, real);
    }
    return json_is_true(json_get(options, "dev")) == request->dev &&
           json_is_true(json_get(options, "bytecode")) == request->bytecode &&
           text_equal(texts_join(arena, &built, "\n"), texts_join(arena, &wanted, "\n"));
}

bool build_has_newest_copy(struct arena *arena, const struct bundle *bundle, const char *project,
                           const char *folder)
{
    struct project_tree *tree = NULL;
    struct texts installed = { 0 };
    LIST_EACH (file, &bundle->files) {
        if (text_equal(file->package, project))
            LIST_ADD(arena, &installed, file->path);
    }
    JSON_EACH (row, json_get(bundle->manifest, "projects")) {
        if (text_equal(json_get_text(row, "name"), project))
            return project_tree_scan(arena, folder, &tree, IGNORE_ERROR) == 0 &&
                   text_equal(json_get_text(row, "source_sha256"),
                              project_tree_digest(tree, &installed));
    }
    return false;
}

int build_check_whole(const struct run_options *options, const struct bundle *bundle,
                      struct error *err)
{
    struct verdict verdict = { 0 };
    if (verify_bundle(options->arena, bundle, options->jobs, &verdict, err) < 0)
        return -1;
    LIST_EXTEND(options->arena, &verdict.missing, &verdict.changed);
    LIST_EXTEND(options->arena, &verdict.missing, &verdict.unreadable);
    return verdict.missing.count
               ? bundle_fail_on_damage(bundle->root, verdict.missing.items[0], err)
               : 0;
}

static bool has_same_projects(struct arena *arena, const struct bundle *bundle,
                              const struct lock *wanted, bool is_editable)
{
    LIST_EACH (package, &wanted->packages) {
        const char *folder = NULL;
        if (package->kind->origin != ORIGIN_FOLDER)
            continue;
        const char *linked = carried_edited_folder(arena, bundle->root, package->name);
        if (file_absolute(arena, package->location, &folder, IGNORE_ERROR) < 0 ||
            (is_editable ? !text_equal(linked, folder) : linked != NULL) ||
            !build_has_newest_copy(arena, bundle, package->name, folder))
            return false;
    }
    return true;
}

static const char *print_whole(struct arena *arena, const struct recipe *recipe)
{
    return json_print_compact(arena, recipe_to_whole_json(arena, recipe));
}

bool build_is_current(const struct run_options *options, const struct build_request *request,
                      struct recipe *recipe, struct build_result *result)
{
    struct arena *arena = options->arena;
    struct bundle bundle;
    struct recipe *own = NULL;
    struct lock *built = NULL, *wanted = NULL;
    if (bundle_open(arena, request->output, &bundle, IGNORE_ERROR) < 0 ||
        !has_same_options(arena, bundle.manifest, request) ||
        recipe_load(arena, arena_format(arena, "%s/share/tfbundle/recipe.json", request->output),
                    &own, IGNORE_ERROR) < 0 ||
        lock_load_any(arena, own, &built, IGNORE_ERROR) < 0 || !built ||
        lock_load(arena, recipe, &wanted, IGNORE_ERROR) < 0 ||
        !text_equal(print_whole(arena, own), print_whole(arena, recipe)) ||
        !text_equal(json_print_compact(arena, lock_to_json(arena, built)),
                    json_print_compact(arena, lock_to_json(arena, wanted))) ||
        !has_same_projects(arena, &bundle, wanted, request->editable))
        return false;
    if (build_check_whole(options, &bundle, IGNORE_ERROR) < 0) {
        log_line("%s has lost or changed files, so it is built again", bundle.root);
        return false;
    }
    *result = (struct build_result){ recipe, .path = request->output };
    snprintf(result->summary.id, sizeof(result->summary.id), "%s", bundle.id);
    return true;
}
