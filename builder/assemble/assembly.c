#include "assemble/assembly.h"

#include "assemble/steps.h"
#include "assemble/unpacked_cache.h"
#include "base/log.h"
#include "packaging/pypi.h"
#include "parallel/pool.h"

struct process assembly_python(const struct assembly *assembly)
{
    struct arena *arena = assembly->arena;
    struct process process = { .isolated = true, .folder = assembly->scratch };
    texts_add_all(arena, &process.argv, arena_format(arena, "%s/bin/python", assembly->root), "-B",
                  NULL);
    texts_add_all(arena, &process.environment, arena_format(arena, "HOME=%s", assembly->scratch),
                  arena_format(arena, "TMPDIR=%s", assembly->scratch), "PYTHONDONTWRITEBYTECODE=1",
                  "PYTHONHASHSEED=0", "LC_ALL=C.UTF-8", NULL);
    return process;
}

static void list_packages(struct assembly *assembly)
{
    struct arena *arena = assembly->arena;
    for (size_t i = 0; i < assembly->items->count; i++) {
        const struct fetch_item *item = assembly->items->items[i];
        struct package *package = arena_alloc(arena, sizeof(*package));
        *package =
            (struct package){ { item->locked->name, .rank = i + 1 }, .locked = item->locked };
        LIST_ADD(arena, &assembly->packages, package);
    }
    LIST_EACH (omitted, &assembly->recipe->omit)
        LIST_ADD(arena, &assembly->dropped, pypi_project(arena, omitted->key));
    for (size_t i = 0; assembly->cuda_from.count && i < assembly->lock->packages.count; i++) {
        const struct locked_package *file = assembly->lock->packages.items[i];
        if (locked_package_is_nvidia(file))
            LIST_ADD(arena, &assembly->dropped, file->name);
    }
}

struct tally assembly_left_out(const struct assembly *assembly)
{
    struct tally total = { 0 };
    LIST_EACH (package, &assembly->packages) {
        total.file_count += package->left_out.file_count;
        total.size_bytes += package->left_out.size_bytes;
    }
    return total;
}

bool assembly_is_sdist(const struct assembly *assembly, const struct locked_package *package)
{
    const struct recipe_file *own = locked_package_is_direct(package)
                                        ? recipe_find_file(assembly->recipe, package->name)
                                        : NULL;
    return package->kind == LOCK_SDIST || (own && own->as);
}

static struct packages select_packages(const struct assembly *assembly, bool sdists)
{
    struct packages chosen = { 0 };
    LIST_EACH (package, &assembly->packages) {
        if (assembly_is_sdist(assembly, package->locked) == sdists)
            LIST_ADD(assembly->arena, &chosen, package);
    }
    return chosen;
}

/* A link whose target was excluded goes too. One that leaves the bundle would break on a move. */
static int check_links(struct assembly *assembly, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    LIST_EACH (entry, &entries) {
        bool escapes = false;
        if (!entry->link || stage_resolve(assembly->stage, arena, entry->path, &escapes))
            continue;
        if (escapes)
            return error_set(err,
                             "the link '%s' of %s leads out of the bundle, to '%s'; add it to the "
                             "recipe's \"exclude\"",
                             entry->path, entry->owner->name, entry->link);
        if (stage_remove(assembly->stage, entry, err) < 0)
            return -1;
    }
    return 0;
}

static void report_skipped_scripts(const struct assembly *assembly)
{
    LIST_EACH (package, &assembly->packages) {
        if (package->skipped_scripts.count)
            log_line("  %s: its script %s is not run", package->owner.name,
                     texts_join(assembly->arena, &package->skipped_scripts, ", "));
    }
}

int assembly_lay_out(struct assembly *assembly, struct error *err)
{
    struct arena *arena = assembly->arena;
    assembly->own = (struct stage_owner){ .name = "tfbundle" };
    assembly->python = lock_python_release(arena, assembly->lock);
    if (assembly->python) {
        assembly->stdlib = arena_format(arena, "lib/python%s", assembly->python);
        assembly->site_packages = arena_format(arena, "%s/site-packages", assembly->stdlib);
    }
    list_packages(assembly);
    struct texts exclude = { 0 };
    LIST_EXTEND(arena, &exclude, &assembly->recipe->exclude);
    if (!assembly->dev)
        LIST_EXTEND(arena, &exclude, &assembly->recipe->headers);
    if (stage_create(arena, assembly->root, &exclude, &assembly->stage, err) < 0)
        return -1;
    LIST_EACH (folder, &assembly->cuda_from) {
        if (cuda_from_copy(assembly, folder, err) < 0)
            return error_wrap(err, "--cuda-from '%s'", folder);
    }
    struct packages packages = select_packages(assembly, false);
    if (install_packages(assembly, err) < 0 ||
        wheel_add_borrowed_commands(assembly, &packages, err) < 0)
        return -1;
    report_skipped_scripts(assembly);
    if (stage_settle(assembly->stage, err) < 0 || check_links(assembly, err) < 0)
        return -1;
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    if (libraries_scan(assembly, &entries, err) < 0 ||
        libraries_serve_programs(assembly, &entries, err) < 0 ||
        unused_solver_leave_out(assembly, err) < 0 || cuda_root_lay_out(assembly, err) < 0 ||
        runtime_install(assembly, err) < 0)
        return -1;
    return stage_settle(assembly->stage, err);
}

static int build_sdist(void *context, void *item, struct error *err)
{
    struct assembly *assembly = context;
    struct package *package = item;
    if (unpacked_cache_has(assembly->unpacked, package->locked) ||
        sdist_build(assembly, package, err) == 0)
        return 0;
    return error_wrap(err, "building %s", package->locked->file);
}

static int install_built(void *context, void *item, struct error *err)
{
    return install_package(context, item, err);
}

/* These come after the audit, so they may hold nothing that it would have had to judge. */
static int check_purity(struct assembly *assembly, const struct packages *sdists, struct error *err)
{
    if (stage_settle(assembly->stage, err) < 0 || check_links(assembly, err) < 0)
        return -1;
    LIST_EACH (package, sdists) {

        LIST_EACH (entry, &package->entries) {
            if (entry->elf)
                return error_set(err,
                                 "%s is not pure Python: it installs '%s'; choose a version that "
                                 "has a wheel, or exclude that file",
                                 package->locked->file, entry->path);
        }
    }
    return 0;
}

int assembly_finish(struct assembly *assembly, struct error *err)
{
    bool compile = assembly->bytecode && assembly->python;
    struct packages sdists = select_packages(assembly, true);
    if (compile) {
        log_line("Compiling bytecode");
        if (bytecode_compile(assembly, err) < 0)
            return -1;
    }
    /* All are built before any is installed, so that no build sees another half done. */
    if (sdists.count) {
        log_line("Building %zu source archive%s", sdists.count, sdists.count == 1 ? "" : "s");
        if (pool_run(assembly->jobs, &sdists.untyped, build_sdist, assembly, err) < 0 ||
            pool_run(assembly->jobs, &sdists.untyped, install_built, assembly, err) < 0 ||
            wheel_add_borrowed_commands(assembly, &sdists, err) < 0 ||
            check_purity(assembly, &sdists, err) < 0 ||
            (compile && bytecode_compile(assembly, err) < 0))
            return -1;
    }
    if (compile)
        bytecode_credit_wheels(assembly);
    if (stage_seal(assembly->stage, assembly->jobs, err) < 0)
        return -1;
    LIST_EACH (package, &assembly->packages) {
        if (package->dist_info && wheel_write_record(assembly, package, err) < 0)
            return -1;
    }
    return stage_seal(assembly->stage, assembly->jobs, err);
}
