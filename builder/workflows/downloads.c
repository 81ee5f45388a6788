#include "workflows/downloads.h"

#include "assemble/unpacked_cache.h"
#include "base/publish.h"
#include "bundle/destination.h"
#include "fetch/space.h"
#include "store/lease.h"
#include "store/store.h"

/* On a host without pip, the lock's own pip is unpacked for a moment and asked where PyPI is. */
static int ask_bundled_pip(struct fetch *fetch, const struct lock *lock, const char *beside,
                           struct error *err)
{
    struct arena *arena = fetch->arena;
    struct fetch_items items = { 0 };
    LIST_EACH (item, &fetch->items) {
        if (item->locked->kind->origin == ORIGIN_CONDA && !locked_package_is_nvidia(item->locked))
            LIST_ADD(arena, &items, item);
    }
    struct workspace workspace;
    workspace_recover(arena, beside);
    if (workspace_create(arena, beside, &workspace, err) < 0)
        return -1;
    struct assembly assembly = {
        .arena = arena,
        .recipe = &(struct recipe){ .glibc = lock->glibc, .platform = platform_host() },
        .lock = lock,
        .fetch = fetch,
        .items = &items,
        .unpacked = fetch->unpacked_context,
        .root = workspace.bundle,
        .scratch = workspace.scratch,
        .jobs = fetch->jobs,
    };
    int result = assembly_lay_out(&assembly, err);
    if (result == 0)
        registries_ask_bundled_pip(arena, &fetch->registries,
                                   arena_format(arena, "%s/bin/python", workspace.bundle));
    workspace_discard(&workspace);
    return result;
}

static int begin(const struct run_options *options, const struct lock *lock, struct fetch *fetch,
                 struct texts *hashes, struct error *err)
{
    struct arena *arena = options->arena;
    *fetch = (struct fetch){
        .arena = arena,
        .from = options->from,
        .offline = options->offline,
        .jobs = options->jobs,
    };
    struct locked_packages files = lock_all_files(arena, lock);
    LIST_EACH (package, &files)
        LIST_ADD(arena, hashes, package->sha256);
    if (store_locate(arena, options->store, &fetch->store, err) < 0 ||
        destination_check_unshipped(fetch->store, err) < 0 ||
        registries_load(arena, &fetch->registries, err) < 0)
        return -1;
    return lease_take(arena, fetch->store, hashes, err);
}

/* `bundle` is the directory to be built, or NULL. `scratch` is a directory to work in. */
static int survey(const struct run_options *options, const struct lock *lock,
                  const struct locked_packages *files, struct fetch *fetch, const char *bundle,
                  const char *scratch, struct error *err)
{
    step_begin("Checking the files that are here");
    step_expect(files->count, STEP_ITEMS);
    if (fetch_survey(fetch, files, err) < 0 ||
        fetch_announce(fetch, bundle, options->check_space, err) < 0)
        return -1;
    if (!fetch_lacks_pypi(fetch) || !lock_python(lock) || !lock_find(lock, "pip") ||
        platform_stored(lock->platform) != platform_host())
        return 0;
    return ask_bundled_pip(fetch, lock, arena_format(options->arena, "%s/pip", scratch), err);
}

/* A file with a locked name and other content may be the user's own, such as a patched wheel. */
static int make_room(const struct fetch *fetch, struct error *err)
{
    LIST_EACH (item, &fetch->items) {
        const char *path = arena_format(fetch->arena, "%s/%s", fetch->output, item->locked->file);
        bool is_right =
            text_equal(item->path, path) ? item->present : hash_file_is(path, item->locked->sha256);
        if (!is_right && file_exists(path) && publish_set_aside(path, path, err) < 0)
            return -1;
    }
    return 0;
}

int downloads_fill_folder(const struct run_options *options, const struct lock *lock,
                          const char *output, uint64_t *size_bytes, struct error *err)
{
    struct fetch fetch;
    if (begin(options, lock, &fetch, &(struct texts){ 0 }, err) < 0)
        return -1;
    fetch.output = output;
    struct locked_packages all = lock_all_files(options->arena, lock), files = { 0 };
    LIST_EACH (package, &all) {
        if (!locked_package_is_project(package))
            LIST_ADD(options->arena, &files, package);
        else if (file_is_folder(package->location))
            log_line("%s is built from '%s', so take that directory along", package->name,
                     package->location);
    }
    if (destination_check_unshipped(output, err) < 0 ||
        survey(options, lock, &files, &fetch, NULL, output, err) < 0 || make_room(&fetch, err) < 0)
        return -1;
    step_begin("Fetching the files");
    if (fetch_download(&fetch, &fetch.items, err) < 0 || folder_create(output, err) < 0)
        return -1;
    LIST_EACH (item, &fetch.items) {
        const char *path = arena_format(options->arena, "%s/%s", output, item->locked->file);
        if (!text_equal(item->path, path) && !file_exists(path) &&
            publish_copy(item->path, path, err) < 0)
            return -1;
        *size_bytes += (uint64_t)file_size(path);
    }
    return 0;
}

static bool is_read_only(struct arena *arena, const char *store)
{
    const char *downloads = arena_format(arena, "%s/downloads", store);
    return file_is_folder(downloads) && access(downloads, W_OK | X_OK) < 0;
}

static bool is_unpacked(void *unpacked, const struct locked_package *package)
{
    return unpacked_cache_check(unpacked, package);
}

static int open_unpacked_cache(struct assembly *assembly, const char *destination,
                               const struct texts *hashes, struct error *err)
{
    struct fetch *fetch = assembly->fetch;
    const char *store =
        store_near(fetch->arena, fetch->store, path_parent(fetch->arena, destination));
    if (store != fetch->store) {
        log_line("--link cannot use the store here, so it keeps unpacked files in %s", store);
        if (lease_take(fetch->arena, store, hashes, err) < 0)
            return -1;
    }
    fetch->unpacked_context = assembly->unpacked = unpacked_cache_open(assembly, store);
    fetch->is_unpacked = assembly->unpacked ? is_unpacked : NULL;
    return 0;
}

int downloads_prepare(const struct run_options *options, const struct workspace *workspace,
                      struct assembly *assembly, struct error *err)
{
    struct arena *arena = options->arena;
    struct fetch *fetch = arena_alloc(arena, sizeof(*fetch));
    struct texts hashes = { 0 };
    struct locked_packages files = { 0 };
    assembly->arena = arena;
    assembly->fetch = fetch;
    assembly->items = &fetch->items;
    assembly->root = workspace->bundle;
    assembly->scratch = workspace->scratch;
    assembly->jobs = options->jobs;
    LIST_EACH (package, &assembly->lock->packages) {
        if (!assembly->cuda_from.count || !locked_package_is_nvidia(package))
            LIST_ADD(arena, &files, package);
    }
    if (begin(options, assembly->lock, fetch, &hashes, err) < 0 ||
        (assembly->link && open_unpacked_cache(assembly, workspace->destination, &hashes, err) < 0))
        return -1;
    fetch->spare_store = workspace->folder;
    fetch->store_is_read_only = is_read_only(arena, fetch->store);
    if (fetch->store_is_read_only)
        log_line("The store %s is read-only; what it lacks is downloaded for this command alone",
                 fetch->store);
    return survey(options, assembly->lock, &files, fetch, workspace->destination,
                  workspace->scratch, err);
}

void downloads_show_plan(const struct run_options *options, const struct lock *lock,
                         const char *bundle)
{
    struct arena *arena = options->arena;
    struct locked_packages files = lock_all_files(arena, lock);
    struct lock missing = { 0 };
    const char *store = "";
    store_locate(arena, options->store, &store, IGNORE_ERROR);
    LIST_EACH (file, &files) {
        if (file->sha256 && !file->location &&
            !file_exists(store_download_path(arena, store, file->sha256)) &&
            !(options->from &&
              file_exists(arena_format(arena, "%s/%s", options->from, file->file))))
            LIST_ADD(arena, &missing.packages, file);
    }
    log_line("Would download %s in %zu of %s, to %s\nWould build %s",
             lock_size_text(arena, &missing), missing.packages.count,
             text_count(files.count, "file").text, store, bundle);
}
