#include "publish/verify.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/pool.h"

struct expected {
    const struct bundle_file *file;
    struct list *difference; /* the verdict's list that it belongs on, or NULL */
};

struct comparison {
    struct arena *arena;
    const struct bundle *bundle;
    struct verdict *verdict;
};

/* Of the mode only the owner's execute bit counts: copying and sharing change the others. */
static int compare_entry(void *context, void *item, struct error *err)
{
    const struct comparison *comparison = context;
    struct verdict *verdict = comparison->verdict;
    struct expected *expected = item;
    auto_free char *path = text_format("%s/%s", comparison->bundle->root, expected->file->path);
    const char *link = expected->file->link;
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
    if (!S_ISREG(status.st_mode) || (uint64_t)status.st_size != expected->file->size_bytes ||
        !!(status.st_mode & S_IXUSR) != expected->file->executable)
        return 0;
    auto_error struct error failure = { 0 };
    struct digest digest;
    if (hash_file(path, &digest, &failure) < 0)
        expected->difference = &verdict->unreadable;
    else if (text_equal(digest.hex, expected->file->sha256))
        expected->difference = NULL;
    return interrupt_check(err);
}

static void find_added(struct comparison *comparison, const char *prefix)
{
    auto_arena struct arena *arena = arena_new();
    auto_error struct error failure = { 0 };
    struct verdict *verdict = comparison->verdict;
    struct list names = { 0 };
    if (folder_list(arena, arena_format(arena, "%s/%s", comparison->bundle->root, prefix), &names,
                    &failure) < 0)
        list_add(comparison->arena, &verdict->unreadable,
                 arena_format(comparison->arena, "./%s", prefix));
    for (size_t i = 0; i < names.count; i++) {
        const char *path = arena_format(arena, "%s%s", prefix, (char *)names.items[i]);
        if (map_get(&comparison->bundle->by_path, path))
            continue;
        struct stat status;
        if (lstat(arena_format(arena, "%s/%s", comparison->bundle->root, path), &status) == 0 &&
            S_ISDIR(status.st_mode))
            find_added(comparison, arena_format(arena, "%s/", path));
        else
            list_add(comparison->arena, &verdict->added, arena_copy(comparison->arena, path));
    }
}

static int compare_largest_first(const void *left, const void *right)
{
    uint64_t a = ((const struct expected *)left)->file->size_bytes,
             b = ((const struct expected *)right)->file->size_bytes;
    return (a < b) - (a > b);
}

int verify_bundle(struct arena *arena, const struct bundle *bundle, size_t jobs,
                  struct verdict *verdict, struct error *err)
{
    struct comparison comparison = { arena, bundle, verdict };
    struct list files = { 0 }, by_size = { 0 };
    for (size_t i = 0; i + 1 < bundle->files.count; i++) {
        struct expected *expected = arena_alloc(arena, sizeof(*expected));
        expected->file = bundle->files.items[i];
        list_add(arena, &files, expected);
    }
    list_extend(arena, &by_size, &files);
    list_sort(&by_size, compare_largest_first);
    if (pool_run(jobs, &by_size, compare_entry, &comparison, err) < 0)
        return -1;
    for (size_t i = 0; i < files.count; i++) {
        const struct expected *expected = files.items[i];
        if (expected->difference)
            list_add(arena, expected->difference, expected->file->path);
    }
    find_added(&comparison, "");
    list_sort_text(&verdict->added);
    verdict->file_count = files.count;
    return 0;
}
