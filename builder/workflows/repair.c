#include "workflows/repair.h"

#include "assemble/import_test.h"
#include "assemble/own_code.h"
#include "assemble/read_ahead.h"
#include "assemble/smoke.h"
#include "common/prefix.h"
#include "recipe/revisions.h"
#include "recipe/secrets.h"
#include "workflows/workshop.h"

struct rebuilding {
    const struct run_options *options;
    const char *recipe;
    const struct bundle *bundle;
    struct workspace workspace;
    struct assembly assembly;
};

/* The bundle's own copy may be among the purged files. */
static int find_recipe(struct rebuilding *rebuilding, struct error *err)
{
    struct arena *arena = rebuilding->options->arena;
    const struct bundle *bundle = rebuilding->bundle;
    const char *digest = json_get_text(bundle->manifest, "recipe_sha256");
    const char *candidates[] = { rebuilding->recipe,
                                 arena_format(arena, "%s/share/tfbundle/recipe.json", bundle->root),
                                 bundle->name };
    if (platform_require_host(bundle->platform, bundle->root, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        struct recipe *recipe = NULL;
        struct lock *lock = NULL;
        if (!candidates[i])
            continue;
        bool loaded = recipe_load(arena, candidates[i], &recipe, err) == 0;
        if (loaded && !recipe->path)
            revisions_restore(arena, recipe, &(struct lock){ .recipe_sha256 = digest });
        loaded = loaded && lock_load(arena, recipe, &lock, err) == 0;
        if (loaded && recipe_has_digest(arena, recipe, digest)) {
            rebuilding->assembly.recipe = recipe;
            /* An earlier release wrote the bundle, and its copy of the lock in an earlier format.
             */
            if (!json_get(bundle->manifest, "platform"))
                lock = lock_undescribed(arena, lock);
            rebuilding->assembly.lock = lock;
            return 0;
        }
        if (i == 0)
            return loaded ? error_set(err, "the bundle was not built from '%s'", candidates[i])
                          : -1;
    }
    return error_set(
        err, "the bundle's own recipe or lock is damaged too; name the original with --recipe");
}

/* The directory may have changed since the build, so what the bundle carries is the better source.
 */
static void prefer_carried(struct rebuilding *rebuilding)
{
    struct arena *arena = rebuilding->options->arena;
    const struct bundle *bundle = rebuilding->bundle;
    LIST_EACH (package, &rebuilding->assembly.lock->packages) {
        if (package->kind->origin != ORIGIN_FOLDER)
            continue;
        const char *wheel = arena_format(arena, CARRIED_FOLDER "/%s",
                                         carried_wheel_name(arena, package->name)),
                   *archive = arena_format(arena, CARRIED_FOLDER "/%s", package->file),
                   *path = arena_format(arena, "%s/%s", bundle->root, wheel);
        const struct bundle_file *listed = map_get(&bundle->by_path, wheel);
        if (listed && hash_file_is(path, listed->sha256)) {
            package->location = path;
        } else if (!listed && map_get(&bundle->by_path, archive)) {
            path = arena_format(arena, "%s/%s", bundle->root, archive);
            package->location = hash_file_is(path, package->sha256) ? path : NULL;
            rebuilding->assembly.keeps_archives = true;
        }
    }
}

/* The list comes from the build's tests, which are slow. */
static int record_again_if_damaged(struct rebuilding *rebuilding, struct error *err)
{
    struct assembly *assembly = &rebuilding->assembly;
    const struct bundle *bundle = rebuilding->bundle;
    const struct bundle_file *list = map_get(&bundle->by_path, READ_AHEAD_LIST);
    struct import_failures failures = { 0 };
    if (!list || hash_file_is(arena_format(assembly->arena, "%s/" READ_AHEAD_LIST, bundle->root),
                              list->sha256))
        return 0;
    if (smoke_run(assembly, err) < 0 ||
        import_test_run(assembly, &assembly->recipe->imports, &failures, err) < 0)
        return -1;
    return read_ahead_write(assembly, NULL, err);
}

static int rebuild(void *context, struct stage **fresh, struct error *err)
{
    struct rebuilding *rebuilding = context;
    struct assembly *assembly = &rebuilding->assembly;
    const struct json *manifest = rebuilding->bundle->manifest;
    step_announce("Making the bundle's files again, to take the damaged ones from");
    assembly->dev = json_is_true(json_get(manifest, "dev"));
    assembly->bytecode = json_is_true(json_get(manifest, "bytecode"));
    JSON_EACH (folder, json_get(manifest, "cuda_from"))
        texts_add_all(rebuilding->options->arena, &assembly->cuda_from, json_text(folder), NULL);

    assembly->is_plain = !map_get(&rebuilding->bundle->by_path, PROGRAM_LAUNCHER);
    if (find_recipe(rebuilding, err) < 0)
        return -1;
    assembly->compilers = assembly->recipe->compilers;
    prefer_carried(rebuilding);
    if (downloads_prepare(rebuilding->options, &rebuilding->workspace, assembly, err) < 0 ||
        own_code_open(assembly, err) < 0 ||
        workshop_provide_wheels(rebuilding->options, assembly, err) < 0 ||
        assembly_lay_out(assembly, err) < 0 || assembly_add_sources(assembly, err) < 0)
        return -1;
    *fresh = assembly->stage;
    return assembly_finish(assembly, err) < 0 ? -1 : record_again_if_damaged(rebuilding, err);
}

int repair_run(const struct run_options *options, const char *recipe, struct repair *repair,
               struct verdict *verdict, struct error *err)
{
    struct rebuilding rebuilding = { options, recipe, .bundle = repair->bundle };
    const char *root = repair->bundle->root;
    if (json_get(repair->bundle->manifest, "packed_from"))
        return error_set(err,
                         "'%s' is packed, so it cannot be repaired. Move that directory away, and "
                         "ship its bundle again",
                         root);
    if (access(root, W_OK) < 0)
        return error_errno(err, "cannot repair '%s'; its owner can, where it is writable", root);
    workspace_recover(options->arena, root);
    if (workspace_create(options->arena, root, &rebuilding.workspace, err) < 0)
        return -1;
    repair->scratch = rebuilding.workspace.scratch;
    repair->fresh_root = rebuilding.workspace.bundle;
    repair->rebuild = rebuild;
    repair->context = &rebuilding;
    int result = repair_bundle(repair, verdict, err);
    repair->context = NULL;
    workspace_discard(&rebuilding.workspace);
    return result;
}
