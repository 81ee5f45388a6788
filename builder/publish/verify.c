#include "publish/verify.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/pool.h"
#include "publish/manifest.h"

struct expected {
    const struct json *record;
    const char *path;
    struct list *difference; /* the verdict's list that it belongs on, or NULL */
};

struct comparison {
    struct arena *arena;
    const char *bundle;
    struct verdict *verdict;
    struct map listed;
};

/* Of the mode only the owner's execute bit counts: copying and sharing change the others. */
static int compare_entry(void *context, void *item, struct error *err)
{
    const struct comparison *comparison = context;
    struct verdict *verdict = comparison->verdict;
    struct expected *expected = item;
    auto_free char *path = text_format("%s/%s", comparison->bundle, expected->path);
    const char *link = json_get_text(expected->record, "link");
    struct stat status;
    if (lstat(path, &status) < 0) {
        expected->difference =
            errno == ENOENT || errno == ENOTDIR ? &verdict->missing : &verdict->unreadable;
        return 0;
    }
    expected->difference = &verdict->changed;
    if (link) {
        char target[PATH_MAX] = "";
        if (readlink(path, target, sizeof(target) - 1) >= 0 && text_equal(target, link))
            expected->difference = NULL;
        return 0;
    }
    if (!S_ISREG(status.st_mode) ||
        status.st_size != json_count(json_get(expected->record, "size")) ||
        !!(status.st_mode & S_IXUSR) != text_equal(json_get_text(expected->record, "mode"), "755"))
        return 0;
    auto_error struct error failure = { 0 };
    struct digest digest;
    if (hash_file(path, &digest, &failure) < 0)
        expected->difference = &verdict->unreadable;
    else if (text_equal(digest.hex, json_get_text(expected->record, "sha256")))
        expected->difference = NULL;
    return interrupt_check(err);
}

static void find_added(struct comparison *comparison, const char *prefix)
{
    auto_arena struct arena *arena = arena_new();
    auto_error struct error failure = { 0 };
    struct verdict *verdict = comparison->verdict;
    struct list names = { 0 };
    if (folder_list(arena, arena_format(arena, "%s/%s", comparison->bundle, prefix), &names,
                    &failure) < 0)
        list_add(comparison->arena, &verdict->unreadable,
                 arena_format(comparison->arena, "./%s", prefix));
    for (size_t i = 0; i < names.count; i++) {
        const char *path = arena_format(arena, "%s%s", prefix, (char *)names.items[i]);
        if (map_get(&comparison->listed, path) || text_equal(path, MANIFEST_PATH))
            continue;
        struct stat status;
        if (lstat(arena_format(arena, "%s/%s", comparison->bundle, path), &status) == 0 &&
            S_ISDIR(status.st_mode))
            find_added(comparison, arena_format(arena, "%s/", path));
        else
            list_add(comparison->arena, &verdict->added, arena_copy(comparison->arena, path));
    }
}

int verify_bundle(struct arena *arena, const char *bundle, size_t jobs, struct verdict *verdict,
                  struct error *err)
{
    struct json *manifest = NULL;
    if (manifest_read(arena, bundle, &manifest, err) < 0)
        return -1;
    struct comparison comparison = { .arena = arena, .bundle = bundle, .verdict = verdict };
    struct list files = { 0 };
    JSON_EACH (record, json_get(manifest, "files")) {
        struct expected *expected = arena_alloc(arena, sizeof(*expected));
        *expected = (struct expected){ record, json_get_text(record, "path"), NULL };
        if (!expected->path || !path_is_plain(expected->path))
            return error_set(err,
                             "%s/" MANIFEST_PATH
                             ":%s: this is no path inside the bundle; build it again with --force",
                             bundle, json_place(arena, record));
        list_add(arena, &files, expected);
        map_put(arena, &comparison.listed, expected->path, expected);
    }
    if (pool_run(jobs, &files, compare_entry, &comparison, err) < 0)
        return -1;
    for (size_t i = 0; i < files.count; i++) {
        const struct expected *expected = files.items[i];
        if (expected->difference)
            list_add(arena, expected->difference, expected->path);
    }
    find_added(&comparison, "");
    list_sort_text(&verdict->added);
    verdict->file_count = files.count;
    return 0;
}
