#include "workflows/snapshot.h"

#include "workflows/build.h"

/* Returns why this project's copy must not be published, or NULL. */
static const char *find_fault(struct arena *arena, const struct bundle *bundle, const char *name)
{
    const char *archive =
        arena_format(arena, CARRIED_FOLDER "/%s", carried_archive_name(arena, name));
    if (map_get(&bundle->by_path, archive))
        return arena_format(arena, "it holds the whole directory of %s, private files included",
                            name);
    const char *folder = carried_edited_folder(arena, bundle->root, name);
    if (!folder)
        return NULL;
    if (!text_equal(folder, carried_project(arena, bundle->root, name))) {
        log_line("%s cannot be read from %s here, so the bundle's copy is taken", name, folder);
        return NULL;
    }
    if (build_has_newest_copy(arena, bundle, name, folder))
        return NULL;
    return arena_format(arena, "%s has changed since it was built", folder);
}

static int build_again(const struct run_options *options, const struct bundle *bundle,
                       const char *output, struct error *err)
{
    struct arena *arena = options->arena;
    struct build_result result;
    struct build_request request = {
        .recipe = arena_format(arena, "%s/share/tfbundle/recipe.json", bundle->root),
        .output = output,
        .dev = json_is_true(json_get(bundle->manifest, "dev")),
        .bytecode = json_is_true(json_get(bundle->manifest, "bytecode")),
        .smoke = true,
    };
    JSON_EACH (folder, json_get(bundle->manifest, "cuda_from"))
        LIST_ADD(arena, &request.cuda_from, json_text(folder));
    return build_run(options, &request, &result, err);
}

int snapshot_take(const struct run_options *options, struct bundle *bundle, const char *folder,
                  struct snapshot *snapshot, struct error *err)
{
    struct arena *arena = options->arena;
    const char *fault = NULL, *beside = arena_format(arena, "%s/snapshot", folder);
    JSON_EACH (package, json_get(bundle->manifest, "packages")) {
        if (!fault && text_equal(json_get_text(package, "kind"), "folder"))
            fault = find_fault(arena, bundle, json_get_text(package, "name"));
    }
    if (!fault)
        return 0;
    /* The new build would lack an edit inside the bundle, and nobody would be told. */
    if (build_check_whole(options, bundle, err) < 0)
        return -1;
    log_line("Building a fresh copy of %s, because %s", bundle->root, fault);
    struct workspace workspace;
    workspace_recover(arena, beside);
    if (workspace_create(arena, beside, &workspace, err) < 0)
        return -1;
    snapshot->workspace = workspace;
    if (build_again(options, bundle, workspace.bundle, err) < 0)
        return error_wrap(err, "building a fresh copy of '%s'", bundle->root);
    return bundle_open(arena, workspace.bundle, bundle, err);
}

void snapshot_discard(struct snapshot *snapshot)
{
    if (snapshot->workspace.folder)
        workspace_discard(&snapshot->workspace);
}
