/* Installs packages on every thread, each as soon as its file is there. */
#include "assemble/steps.h"
#include "assemble/trees.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/pool.h"
#include "fetch/arrivals.h"

struct round {
    struct assembly *assembly;
    struct arrivals *arrivals;
    atomic_bool failed;
};

static int unpack(struct assembly *assembly, struct package *package, struct error *err)
{
    const struct lock_file *file = package->file;
    if (file->kind == LOCK_CONDA)
        return conda_install(assembly, package, err);
    if (lock_file_is_own(file) && !text_ends(file->file, ".whl") &&
        !assembly_is_sdist(assembly, file))
        return tarball_install(assembly, package, err);
    return wheel_install(assembly, package, err);
}

static int finish_entry(void *context, void *item, struct error *err)
{
    struct assembly *assembly = context;
    return libraries_scan_entry(assembly, item, err) < 0 ? -1
                                                         : stage_hash(assembly->stage, item, err);
}

static int compare_largest_first(const void *left, const void *right)
{
    uint64_t a = ((const struct stage_entry *)left)->size_bytes,
             b = ((const struct stage_entry *)right)->size_bytes;
    return (a < b) - (a > b);
}

/* Libraries are edited and hashed now, while other packages are still coming. */
int install_package(struct assembly *assembly, struct package *package, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    bool is_kept = trees_have(assembly->trees, package->file);
    package->owner.added = &package->added;
    int result = (is_kept ? trees_restore : unpack)(assembly, package, err);
    package->owner.added = NULL;
    struct list unfinished = { 0 };
    for (size_t i = 0; i < package->added.count; i++) {
        const struct stage_entry *entry = package->added.items[i];
        if (!entry->link && !(entry->is_not_elf && *entry->digest.hex))
            list_add(arena, &unfinished, entry);
    }
    list_sort(&unfinished, compare_largest_first);
    if (result < 0 || pool_run_with(&assembly->crew, &unfinished, finish_entry, assembly, err) < 0)
        return error_wrap(err, "installing %s", package->file->file);
    if (assembly->trees && !is_kept)
        trees_keep(assembly, package);
    return 0;
}

static int work(void *context, void *item, struct error *err)
{
    (void)item;
    struct round *round = context;
    struct assembly *assembly = round->assembly;
    size_t index = 0;
    int result = 0;
    while (result == 0 && !round->failed && arrivals_next(round->arrivals, &index)) {
        struct package *package = assembly->packages.items[index];
        package->archive = ((struct fetch_item *)assembly->items->items[index])->path;
        if (assembly_is_sdist(assembly, package->file))
            continue;
        crew_resume(&assembly->crew);
        result = interrupt_check(err) < 0 ? -1 : install_package(assembly, package, err);
        crew_rest(&assembly->crew);
    }
    if (result < 0)
        round->failed = true;
    return result;
}

int install_arriving(struct assembly *assembly, struct error *err)
{
    log_line("Installing %zu packages", assembly->items->count);
    struct round round = { assembly, arrivals_start(assembly->fetch, assembly->items), false };
    struct list workers = { 0 };
    while (workers.count < assembly->jobs)
        list_add(assembly->arena, &workers, &round);
    assembly->crew.idle = (int)assembly->jobs;
    int result = pool_run(assembly->jobs, &workers, work, &round, err);
    assembly->crew.idle = 0;
    return arrivals_finish(round.arrivals, err) < 0 ? -1 : result;
}
