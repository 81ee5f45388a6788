#include "workflows/build.h"

#include "assemble/own_code.h"
#include "assemble/read_ahead.h"
#include "assemble/smoke.h"
#include "base/volume.h"
#include "bundle/destination.h"
#include "bundle/in_use.h"
#include "packaging/pypi.h"
#include "store/store.h"
#include "workflows/add_packages.h"
#include "workflows/audit_stage.h"
#include "workflows/import_advice.h"
#include "workflows/workshop.h"

struct build {
    const struct run_options *options;
    const struct build_request *request;
    struct build_result *result;
    struct recipe *recipe;
    struct extended_recipe extended; /* This stays empty without --with and --compilers. */
    struct workspace workspace;
    struct assembly assembly;
    struct audit audit;
};

/* The recipe that --with makes is not written yet, so that a refusal leaves nothing behind. */
static int choose_recipe(struct build *build, struct error *err)
{
    const struct build_request *request = build->request;
    struct arena *arena = build->options->arena;
    const char **path = &build->result->path;
    if (recipe_load_for(arena, request->recipe,
                        request->platform ? request->platform : platform_host(), &build->recipe,
                        err) < 0 ||
        (!build->options->is_dry_run &&
         platform_require_host(build->recipe->platform, build->recipe->name, err) < 0) ||
        (request->output && file_absolute(arena, request->output, path, err) < 0))
        return -1;
    bool adds_compilers = request->compilers && !build->recipe->compilers;
    if (request->with.count || adds_compilers) {
        const char *folder = request->output ? path_parent(arena, *path) : "";
        if (add_packages_plan(build->options, build->recipe, &request->with, adds_compilers, folder,
                              request->force, &build->extended, err) < 0)
            return -1;
        build->recipe = build->extended.recipe;
        build->result->is_new_recipe = true;
    }
    build->result->recipe = build->assembly.recipe = build->recipe;
    return request->output ? 0 : file_absolute(arena, build->recipe->name, path, err);
}

static int load_lock(struct build *build, struct error *err)
{
    struct lock *lock = NULL;
    int result = lock_load(build->options->arena, build->recipe, &lock, err);
    build->assembly.lock = lock;
    return result;
}

static int find_cuda_folders(struct build *build, struct error *err)
{
    LIST_EACH (folder, &build->request->cuda_from) {
        const char *real = NULL;
        if (!file_is_folder(folder))
            return error_set(err, "--cuda-from: '%s' is not a directory", folder);
        if (file_absolute(build->options->arena, folder, &real, err) < 0)
            return -1;
        LIST_ADD(build->options->arena, &build->assembly.cuda_from, real);
    }
    return 0;
}

/* Replacing a bundle must not delete the files that the build was given. */
static int check_destination(const struct build *build, struct error *err)
{
    struct arena *arena = build->options->arena;
    const char *destination = build->result->path, *inputs[] = { NULL, build->options->from };
    if (!build->options->is_dry_run)
        workspace_recover(arena, destination);
    if (destination_check_path(destination, err) < 0 ||
        workspace_check_destination(destination, build->request->force, err) < 0 ||
        in_use_refuse(destination, err) < 0 ||
        store_locate(arena, build->options->store, &inputs[0], err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        const char *path = NULL;
        if (inputs[i] && file_absolute(arena, inputs[i], &path, err) == 0 &&
            path_is_within(path, destination))
            return error_set(err, "'%s' lies inside the bundle's directory; choose another with -o",
                             inputs[i]);
    }
    return 0;
}

/* An index does not tell licences, and a project's version may follow its code. So the installed
 * wheel may state what the lock does not. */
static const struct locked_package *as_installed(const struct assembly *assembly,
                                                 const struct package *package)
{
    struct arena *arena = assembly->arena;
    struct locked_package *copy = arena_duplicate(arena, package->locked, sizeof(*copy));
    auto_buffer struct buffer metadata = { 0 };
    const struct stage_entry *entry =
        package->dist_info
            ? stage_find(assembly->stage, arena_format(arena, "%s/METADATA", package->dist_info))
            : NULL;
    if (!entry || (copy->license && !copy->folder) ||
        stage_read(assembly->stage, entry, &metadata, IGNORE_ERROR) < 0)
        return copy;
    const char *version = pypi_header(arena, buffer_text(&metadata), "Version");
    if (!copy->license)
        copy->license = pypi_license(arena, buffer_text(&metadata));
    if (copy->folder && version)
        copy->version = version;
    return copy;
}

static int write_manifest(struct build *build, struct error *err)
{
    const struct assembly *assembly = &build->assembly;
    struct manifest manifest = {
        .recipe = assembly->recipe,
        .recipe_sha256 = assembly->lock->recipe_sha256,
        .python = assembly->python,
        .bytecode = assembly->bytecode,
        .dev = assembly->dev,
        .cuda_from = assembly->cuda_from,
        .needs = build->audit.needs,
        .gaps = build->audit.gaps,
        .projects = own_code_describe(assembly),
    };
    LIST_EACH (package, &assembly->packages) {
        LIST_ADD(assembly->arena, &manifest.packages,
                 ARENA_NEW(assembly->arena, struct manifest_package,
                           as_installed(assembly, package), package->skipped_scripts));
        build->result->left_out.file_count += package->left_out.file_count;
        build->result->left_out.size_bytes += package->left_out.size_bytes;
    }
    build->result->needs = manifest.needs;
    return manifest_write(&manifest, assembly->stage, &assembly->own, &build->result->summary, err);
}

static int test_bundle(struct build *build, struct error *err)
{
    struct import_failures failures = { 0 };
    const struct build_request *request = build->request;
    struct texts statements = { 0 };
    LIST_EACH (statement, &build->recipe->imports) {
        if (!request->is_tested || !texts_have(&request->predecessor.imports, statement))
            LIST_ADD(build->options->arena, &statements, statement);
    }
    if ((!request->is_tested && smoke_run(&build->assembly, err) < 0) ||
        import_test_run(&build->assembly, &statements, &failures, err) < 0)
        return -1;
    /* A new import may have failed only for want of those before it. */
    if (failures.count && statements.count < build->recipe->imports.count) {
        failures = (struct import_failures){ 0 };
        if (import_test_run(&build->assembly, &build->recipe->imports, &failures, err) < 0)
            return -1;
    }
    if (failures.count == 0)
        return read_ahead_write(&build->assembly,
                                request->is_tested ? request->predecessor.root : NULL, err);
    return import_advice_fail(build->options, &build->assembly, &failures,
                              build->request->is_project, err);
}

static int make_bundle(struct build *build, struct error *err)
{
    struct assembly *assembly = &build->assembly;
    const struct audit *audit = &build->audit;
    assembly->compilers = assembly->recipe->compilers;
    if (own_code_open(assembly, err) < 0 ||
        workshop_provide_wheels(build->options, assembly, err) < 0 ||
        assembly_lay_out(assembly, err) < 0 || assembly_add_sources(assembly, err) < 0 ||
        own_code_check_requirements(assembly, err) < 0 ||
        audit_stage(assembly, &build->audit, err) < 0)
        return -1;
    workshop_keep_wheels(assembly);
    log_line("Audited %zu %s; all required libraries were found", audit->file_count,
             audit->file_count == 1 ? "program or library" : "programs and libraries");
    if (assembly_finish(assembly, err) < 0 ||
        (build->request->smoke && test_bundle(build, err) < 0) || write_manifest(build, err) < 0 ||
        (build->request->editable && edited_write(assembly, err) < 0) || interrupt_check(err) < 0)
        return -1;
    edited_mention_missing(assembly);
    return workspace_publish(&build->workspace, build->request->force, err);
}

static int build_in_workspace(struct build *build, struct error *err)
{
    struct arena *arena = build->options->arena;
    if (build->extended.recipe &&
        (add_packages_write(build->options, &build->extended, &build->assembly.lock, err) < 0 ||
         load_lock(build, err) < 0))
        return -1;
    if (downloads_prepare(build->options, &build->workspace, &build->assembly, err) < 0)
        return -1;
    int result = make_bundle(build, err);
    if (result == 0 || !build->request->keep_failed)
        return result;
    const char *report =
        arena_format(arena, "%s\n\n%s", err->message, audit_report(arena, &build->audit));
    const char *kept = workspace_keep(&build->workspace, report);
    if (kept)
        error_add_line(err,
                       "The unfinished bundle is in %s/bundle, and the report in %s/report.txt.",
                       kept, kept);
    return -1;
}

static int show_plan(const struct build *build, struct error *err)
{
    const struct lock *lock = build->assembly.lock;
    if (build->extended.recipe &&
        add_packages_write(build->options, &build->extended, &lock, err) < 0)
        return -1;
    downloads_show_plan(build->options, lock, build->result->path);
    return 0;
}

int build_run(const struct run_options *options, const struct build_request *request,
              struct build_result *result, struct error *err)
{
    *result = (struct build_result){ 0 };
    struct build build = { options, request, result,
                           .assembly = { .predecessor = request->predecessor,
                                         .link = request->link,
                                         .bytecode = request->bytecode,
                                         .dev = request->dev } };
    if (choose_recipe(&build, err) < 0 || (!build.extended.recipe && load_lock(&build, err) < 0) ||
        find_cuda_folders(&build, err) < 0 || check_destination(&build, err) < 0)
        return -1;
    if (options->is_dry_run)
        return show_plan(&build, err);
    /* The workspace comes first, so that an unwritable place is found before any download. */
    if (workspace_create(options->arena, result->path, &build.workspace, err) < 0)
        return error_add_line(err, "Choose another directory with -o.");
    int outcome = volume_try(path_parent(options->arena, result->path), err) < 0
                      ? -1
                      : build_in_workspace(&build, err);
    result->kept = build.workspace.kept;
    workspace_discard(&build.workspace);
    return outcome;
}
