#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/path.h"
#include "bundle/repair.h"
#include "workflows/downloads.h"

struct rebuilding {
    const struct args *args;
    const struct bundle *bundle;
    struct workspace workspace;
    struct assembly assembly;
};

/* The bundle's own copy may be among the purged files. */
static int find_recipe(struct rebuilding *rebuilding, struct error *err)
{
    struct arena *arena = rebuilding->args->arena;
    const struct bundle *bundle = rebuilding->bundle;
    const char *digest = json_get_text(bundle->manifest, "recipe_sha256");
    const char *candidates[] = { args_value(rebuilding->args, OPTION_RECIPE),
                                 arena_format(arena, "%s/share/tfbundle/recipe.json", bundle->root),
                                 bundle->name };
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        struct recipe *recipe = NULL;
        struct lock *lock = NULL;
        if (!candidates[i])
            continue;
        bool loaded = recipe_load(arena, candidates[i], &recipe, err) == 0;
        if (loaded)
            lock_find_revision(arena, recipe, digest);
        loaded = loaded && lock_load(arena, recipe, &lock, err) == 0;
        if (loaded && text_equal(lock->recipe_sha256, digest)) {
            rebuilding->assembly.recipe = recipe;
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

static int rebuild(void *context, const struct assembly **fresh, struct error *err)
{
    struct rebuilding *rebuilding = context;
    struct assembly *assembly = &rebuilding->assembly;
    const struct json *manifest = rebuilding->bundle->manifest;
    log_line("Making the bundle's files again, to take the damaged ones from");
    assembly->dev = json_is_true(json_get(manifest, "dev"));
    assembly->bytecode = json_is_true(json_get(manifest, "bytecode"));
    JSON_EACH (folder, json_get(manifest, "cuda_from"))
        texts_add_all(rebuilding->args->arena, &assembly->cuda_from, json_text(folder), NULL);
    *fresh = assembly;
    if (find_recipe(rebuilding, err) < 0 ||
        downloads_for(rebuilding->args, &rebuilding->workspace, assembly, err) < 0 ||
        assembly_lay_out(assembly, err) < 0)
        return -1;
    return assembly_finish(assembly, err);
}

static int mend(const struct args *args, struct repair *repair, struct verdict *verdict,
                struct error *err)
{
    struct rebuilding rebuilding = { .args = args, .bundle = repair->bundle };
    const char *root = repair->bundle->root;
    if (access(root, W_OK) < 0)
        return error_errno(err, "cannot repair '%s'; its owner can, where it is writable", root);
    workspace_recover(args->arena, root);
    if (workspace_create(args->arena, root, &rebuilding.workspace, err) < 0)
        return -1;
    repair->scratch = rebuilding.workspace.scratch;
    repair->rebuild = rebuild;
    repair->context = &rebuilding;
    int result = repair_bundle(repair, verdict, err);
    repair->context = NULL;
    workspace_discard(&rebuilding.workspace);
    return result;
}

static size_t count_differences(const struct verdict *verdict)
{
    return verdict->changed.count + verdict->missing.count + verdict->added.count +
           verdict->unreadable.count;
}

static void print_result(const struct args *args, const struct verdict *verdict,
                         const struct repair *repair)
{
    const struct {
        const char *label;
        const struct texts *paths;
    } kinds[] = {
        { "restored", &repair->restored }, { "moved", &repair->moved },
        { "changed", &verdict->changed },  { "missing", &verdict->missing },
        { "added", &verdict->added },      { "unreadable", &verdict->unreadable },
    };
    bool as_json = args_has(args, OPTION_JSON);
    struct json *result = json_new(args->arena);
    for (size_t i = args_has(args, OPTION_REPAIR) ? 0 : 2; i < COUNT_OF(kinds); i++) {
        json_add_texts(result, kinds[i].label, kinds[i].paths);
        for (size_t j = 0; !as_json && j < kinds[i].paths->count; j++)
            printf("%s: %s\n", kinds[i].label, kinds[i].paths->items[j]);
    }
    json_add_text(result, "moved_to", repair->aside);
    json_add_count(result, "files", verdict->file_count);
    json_add_bool(result, "ok", count_differences(verdict) == 0);
    if (as_json) {
        args_print_json(args, result);
        return;
    }
    if (repair->aside)
        printf("What did not belong is now in %s\n", repair->aside);
    if (count_differences(verdict) == 0)
        printf("%s: all %zu files match the manifest\n", args->operand, verdict->file_count);
}

static int run(const struct args *args, struct error *err)
{
    struct verdict verdict = { 0 };
    struct bundle bundle;
    struct repair repair = { .arena = args->arena, .bundle = &bundle, .jobs = args->jobs };
    if (bundle_open(args->arena, args->operand, &bundle, err) < 0 ||
        verify_bundle(args->arena, &bundle, args->jobs, &verdict, err) < 0)
        return -1;
    if (args_has(args, OPTION_REPAIR) && count_differences(&verdict) &&
        mend(args, &repair, &verdict, err) < 0)
        return repair.aside ? error_add_line(err, "What did not belong is now in %s.", repair.aside)
                            : -1;
    print_result(args, &verdict, &repair);
    size_t differences = count_differences(&verdict);
    if (differences == 0)
        return 0;
    error_set(err, "'%s' differs from its manifest in %zu file%s", args->operand, differences,
              differences == 1 ? "" : "s");
    if (repair.impossible.count)
        return error_add_line(
            err, "They come out otherwise now: another tfbundle built it, or its --cuda-from "
                 "folder has changed. 'tfbundle build --force' makes it afresh.");
    if (args_has(args, OPTION_REPAIR))
        return error_add_line(err, "'tfbundle build --force' makes it afresh.");
    return error_add_line(err, "To restore it: tfbundle verify --repair %s",
                          path_for_shell(args->arena, args->operand));
}

const struct command command_verify = {
    .name = "verify",
    .operand = "BUNDLE",
    .summary = "Check every file of a bundle against its manifest, or repair it",
    .description = "Names each changed, missing and added file, and exits with 1 if there is any. "
                   "--repair makes\n"
                   "the files again from the bundle's lock, so it needs what 'build' needs.",
    .examples = "tfbundle verify /project/tf\n"
                "tfbundle verify /project/tf --repair",
    .options = { OPTION_REPAIR, OPTION_RECIPE, OPTION_FROM, OPTION_OFFLINE, OPTION_CACHE,
                 OPTION_NO_SPACE_CHECK, OPTION_JOBS },
    .run = run,
};
