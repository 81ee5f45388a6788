#include "commands/obtain.h"

#include "assemble/assembly.h"
#include "base/embedded.h"
#include "fetch/plan.h"
#include "fetch/store.h"

/* On a host without pip, the lock's own pip is unpacked for a moment and asked where PyPI is. */
static int ask_bundled_pip(struct fetch *fetch, const struct lock *lock, const char *beside,
                           struct error *err)
{
    struct arena *arena = fetch->arena;
    struct list items = { 0 };
    for (size_t i = 0; i < fetch->items.count; i++) {
        const struct fetch_item *item = fetch->items.items[i];
        if (item->file->kind == LOCK_CONDA && !lock_file_is_nvidia(item->file))
            list_add(arena, &items, item);
    }
    struct workspace workspace;
    workspace_recover(arena, beside);
    if (fetch_download(fetch, &items, err) < 0 ||
        workspace_create(arena, beside, &workspace, err) < 0)
        return -1;
    struct assembly assembly = {
        .arena = arena,
        .recipe = &(struct recipe){ .glibc = lock->glibc },
        .lock = lock,
        .items = &items,
        .root = workspace.bundle,
        .scratch = workspace.scratch,
        .jobs = fetch->jobs,
    };
    int result = assembly_lay_out(&assembly, err);
    if (result == 0)
        sources_ask_bundled_pip(arena, &fetch->sources,
                                arena_format(arena, "%s/bin/python", workspace.bundle));
    workspace_discard(&workspace);
    return result;
}

int obtain_files(const struct args *args, const struct lock *lock, const char *bundle,
                 const char *output, struct fetch *fetch, struct error *err)
{
    struct arena *arena = args->arena;
    *fetch = (struct fetch){
        .arena = arena,
        .from = args_value(args, OPTION_FROM),
        .output = output,
        .offline = args_has(args, OPTION_OFFLINE),
        .jobs = args->jobs,
    };
    struct list files = { 0 };
    for (size_t i = 0; i < lock->files.count; i++) {
        if (!args_has(args, OPTION_CUDA_FROM) || !lock_file_is_nvidia(lock->files.items[i]))
            list_add(arena, &files, lock->files.items[i]);
    }
    if (store_locate(arena, args_value(args, OPTION_CACHE), &fetch->store, err) < 0 ||
        sources_load(arena, &fetch->sources, err) < 0 || fetch_survey(fetch, &files, err) < 0 ||
        plan_announce(fetch, bundle, !args_has(args, OPTION_NO_SPACE_CHECK), err) < 0)
        return -1;
    if (fetch_lacks_pypi(fetch) && lock_python(lock) && lock_find(lock, "pip") &&
        ask_bundled_pip(fetch, lock, arena_format(arena, "%s/pip", output ? output : fetch->store),
                        err) < 0)
        return -1;
    return fetch_download(fetch, &fetch->items, err);
}

int obtain_pinned(const struct args *args, const char *name, const struct workspace *workspace,
                  struct error *err)
{
    struct arena *arena = args->arena;
    const char *recipe_name = arena_format(arena, "%s.json", name);
    const char *lock_name = arena_format(arena, "%s.lock.json", name);
    struct json *written = NULL, *locked = NULL;
    struct recipe *recipe = NULL;
    struct lock *lock = NULL;
    struct fetch fetch = { 0 };
    if (json_parse(arena, recipe_name, embedded_find(recipe_name), &written, err) < 0 ||
        json_parse(arena, lock_name, embedded_find(lock_name), &locked, err) < 0 ||
        recipe_from_json(arena, recipe_name, written, &recipe, err) < 0 ||
        lock_parse(arena, lock_name, locked, &lock, err) < 0 ||
        obtain_files(args, lock, workspace->destination, NULL, &fetch, err) < 0)
        return -1;
    struct assembly assembly = {
        .arena = arena,
        .recipe = recipe,
        .lock = lock,
        .items = &fetch.items,
        .root = workspace->bundle,
        .scratch = workspace->scratch,
        .jobs = args->jobs,
    };
    return assembly_lay_out(&assembly, err);
}
