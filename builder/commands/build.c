#include <stdio.h>

#include "assemble/smoke.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "bundle/manifest.h"
#include "common/cuda_releases.h"
#include "store/store.h"
#include "workflows/add_packages.h"
#include "workflows/downloads.h"

struct build {
    const struct args *args;
    const char *destination;
    struct extended_recipe extended; /* empty without --with */
    struct workspace workspace;
    struct assembly assembly;
    struct audit audit;
    struct manifest_summary summary;
};

static int list_cuda_folders(const struct args *args, struct texts *folders, struct error *err)
{
    const struct texts *given = &args->values[OPTION_CUDA_FROM];
    LIST_EACH (typed, given) {
        const char *folder = NULL;
        if (!file_is_folder(typed))
            return error_set(err, "--cuda-from: '%s' is not a folder", typed);
        if (file_absolute(args->arena, typed, &folder, err) < 0)
            return -1;
        LIST_ADD(args->arena, folders, folder);
    }
    return 0;
}

/* Replacing a bundle must not delete what the build was given. */
static int check_inputs_are_outside(const struct build *build, struct error *err)
{
    struct arena *arena = build->args->arena;
    const char *store = NULL;
    if (store_locate(arena, args_value(build->args, OPTION_CACHE), &store, err) < 0)
        return -1;
    const char *inputs[] = { store, args_value(build->args, OPTION_FROM) },
               *inside = arena_format(arena, "%s/", build->destination);
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        const char *path = NULL;
        if (inputs[i] && file_absolute(arena, inputs[i], &path, err) == 0 &&
            text_after(arena_format(arena, "%s/", path), inside))
            return error_set(err, "'%s' lies inside the bundle's folder; choose another with -o",
                             inputs[i]);
    }
    return 0;
}

static int make_bundle(struct build *build, struct error *err)
{
    struct assembly *assembly = &build->assembly;

    if (assembly_lay_out(assembly, err) < 0 || audit_bundle(assembly, &build->audit, err) < 0)
        return -1;
    log_line("Audited %zu programs and libraries; %zu gap%s, all in optional files",
             build->audit.file_count, build->audit.gaps.count,
             build->audit.gaps.count == 1 ? "" : "s");
    if (assembly_finish(assembly, err) < 0)
        return -1;
    if (assembly->recipe->smoke && !args_has(build->args, OPTION_NO_SMOKE)) {
        log_line("Running the smoke test");
        if (smoke_run(assembly, err) < 0)
            return -1;
    }
    if (manifest_write(assembly, &build->audit, &build->summary, err) < 0 ||
        interrupt_check(err) < 0)
        return -1;
    return workspace_publish(&build->workspace, args_has(build->args, OPTION_FORCE), err);
}

static void keep_failed(const struct build *build, struct error *err)
{
    struct arena *arena = build->args->arena;
    const char *kept =
        workspace_keep(&build->workspace, arena_format(arena, "%s\n\n%s", err->message,
                                                       audit_report(arena, &build->audit)));
    if (kept)
        error_add_line(err,
                       "The unfinished bundle is in %s/bundle, and the report in %s/report.txt.",
                       kept, kept);
}

static void print_json(const struct build *build)
{
    struct json *result = json_new(build->args->arena);
    json_add_bool(result, "ok", true);
    json_add_text(result, "name", build->assembly.recipe->name);
    json_add_text(result, "path", build->destination);
    json_add_text(result, "recipe", build->extended.recipe ? build->extended.recipe->path : NULL);
    json_add_text(result, "id", build->summary.id);
    json_add_count(result, "size", build->summary.size_bytes);
    json_add_count(result, "files", build->summary.file_count);
    struct tally left_out = assembly_left_out(&build->assembly);
    json_add_count(result, "left_out_size", left_out.size_bytes);
    json_add_count(result, "left_out_files", left_out.file_count);
    struct json *needs = json_add_object(result, "needs");
    json_add_text(needs, "glibc", build->audit.needs.glibc);
    json_add_text(needs, "cuda", build->audit.needs.cuda);
    json_add_text(needs, "driver", build->audit.needs.driver);
    args_print_json(build->args, result);
}

static void print_summary(const struct build *build)
{
    const struct recipe *recipe = build->assembly.recipe;
    const struct cuda_release *release = cuda_release_find(recipe->cuda);
    const char *path = path_for_shell(build->args->arena, build->destination);
    printf("Built %s: %s in %ju files\n", build->destination,
           text_size(build->summary.size_bytes).text, (uintmax_t)build->summary.file_count);
    struct tally left_out = assembly_left_out(&build->assembly);
    if (left_out.file_count)
        printf("Left out %s in %ju files that nothing loads%s\n",
               text_size(left_out.size_bytes).text, (uintmax_t)left_out.file_count,
               recipe->headers.count && !build->assembly.dev ? "; --dev keeps the headers" : "");
    if (release && release->compatible_driver)
        printf("Needs NVIDIA driver %s or later (%s with minor-version compatibility)\n",
               release->driver, release->compatible_driver);
    else if (release)
        printf("Needs NVIDIA driver %s or later\n", build->audit.needs.driver);
    else if (recipe->cuda)
        printf("Needs an NVIDIA driver for CUDA %s\n", recipe->cuda);
    if (build->audit.needs.glibc)
        printf("Needs glibc %s or later\n", build->audit.needs.glibc);
    printf("Next:\n  source %s/bin/activate\n", path);
    if (recipe->cuda)
        printf("  %s/bin/tfbundle-check    # on a GPU node\n", path);
}

/* With --with, `*recipe` is the derived one, which is not on disk yet. */
static int choose_recipe(struct build *build, struct recipe **recipe, struct error *err)
{
    const struct args *args = build->args;
    struct arena *arena = args->arena;
    const char *output = args_value(args, OPTION_OUTPUT), *folder = "";
    if (recipe_load(arena, args->operand, recipe, err) < 0 ||
        (output && file_absolute(arena, output, &build->destination, err) < 0))
        return -1;
    if (output)
        folder = path_parent(arena, build->destination);
    if (args_has(args, OPTION_WITH)) {
        if (add_packages_plan(args, *recipe, folder, &build->extended, err) < 0)
            return -1;
        *recipe = build->extended.recipe;
    }
    return output ? 0 : file_absolute(arena, (*recipe)->name, &build->destination, err);
}

static int lock_and_download(struct build *build, struct error *err)
{
    const struct args *args = build->args;
    struct lock *lock = NULL;
    if (build->extended.recipe) {
        if (add_packages_write(args, &build->extended, err) < 0 ||
            lock_load(args->arena, build->extended.recipe, &lock, err) < 0)
            return -1;
        build->assembly.lock = lock;
    }
    return downloads_for(args, &build->workspace, &build->assembly, err);
}

static int run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    struct recipe *recipe = NULL;
    struct lock *lock = NULL;
    struct build build = { .args = args };
    struct texts cuda_folders = { 0 };
    if (choose_recipe(&build, &recipe, err) < 0 ||
        (!build.extended.recipe && lock_load(arena, recipe, &lock, err) < 0) ||
        list_cuda_folders(args, &cuda_folders, err) < 0)
        return -1;

    /* The workspace comes first, so that an unwritable place is found before any download. */
    workspace_recover(arena, build.destination);
    if (workspace_check_destination(build.destination, args_has(args, OPTION_FORCE), err) < 0 ||
        check_inputs_are_outside(&build, err) < 0)
        return -1;
    if (workspace_create(arena, build.destination, &build.workspace, err) < 0)
        return error_add_line(err, "Choose another folder with -o.");
    build.assembly = (struct assembly){
        .recipe = recipe,
        .lock = lock,
        .cuda_from = cuda_folders,
        .dev = args_has(args, OPTION_DEV),
        .bytecode = !args_has(args, OPTION_NO_BYTECODE),
    };
    int result = lock_and_download(&build, err);
    if (result == 0 && (result = make_bundle(&build, err)) < 0 &&
        args_has(args, OPTION_KEEP_FAILED))
        keep_failed(&build, err);
    workspace_discard(&build.workspace);
    if (result == 0)
        (args_has(args, OPTION_JSON) ? print_json : print_summary)(&build);
    return result;
}

const struct command command_build = {
    .name = "build",
    .operand = "RECIPE",
    .summary = "Download, install, audit and test a bundle",
    .description =
        "RECIPE is a built-in name or the path of a locked recipe. The bundle goes to ./NAME,\n"
        "and appears there only once it has passed. --with first writes a recipe called\n"
        "NAME-with-PACKAGE, and its lock, beside the bundle; that recipe is then the one built.",
    .examples =
        "tfbundle build tf-1.13-cuda10\n"
        "tfbundle build tf-2.12-cuda11.8 -o /project/tf --cache /scratch/tfbundle\n"
        "tfbundle build tf-2.12-cuda11.8 --with pandas --with ./mine-1.0-py3-none-any.whl\n"
        "tfbundle build lab.json --offline --from files\n"
        "tfbundle build tf-1.12-cuda9 --cuda-from /apps/cuda/9.0 --cuda-from /apps/cudnn/7.3",
    .options = { OPTION_OUTPUT, OPTION_WITH, OPTION_FROM, OPTION_OFFLINE, OPTION_CUDA_FROM,
                 OPTION_CACHE, OPTION_DEV, OPTION_LINK, OPTION_NO_BYTECODE, OPTION_NO_SMOKE,
                 OPTION_NO_SPACE_CHECK, OPTION_KEEP_FAILED, OPTION_FORCE, OPTION_JOBS },
    .run = run,
};
