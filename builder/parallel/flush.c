/* syncfs() would be one call. But it waits for every other user's data on a login node, does not
 * reach FUSE, and reports no errors before Linux 5.8. */
#include "parallel/flush.h"

#include "parallel/pool.h"

/* Flushes wait for the disk and not for a core, and those that wait together share one commit. */
enum {
    PARALLEL_FLUSHES = 16
};

static int list_tree(struct arena *arena, const char *path, enum flush_scope scope,
                     struct texts *paths, struct error *err)
{
    struct stat status;
    struct texts names = { 0 };
    if (lstat(path, &status) < 0)
        return error_errno(err, "cannot examine '%s'", path);
    if (S_ISDIR(status.st_mode) && folder_list(arena, path, &names, err) < 0)
        return -1;
    LIST_EACH (name, &names) {
        if (list_tree(arena, arena_format(arena, "%s/%s", path, name), scope, paths, err) < 0)
            return -1;
    }
    if (S_ISDIR(status.st_mode) ||
        (S_ISREG(status.st_mode) && (scope == FLUSH_ALL || status.st_nlink == 1)))
        LIST_ADD(arena, paths, path);
    return 0;
}

/* Once all writes are under way, one commit of the journal covers them. */
static int start_one(void *context, void *path, struct error *err)
{
    (void)context;
    (void)err;
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    fd_start_flush(fd);
    return 0;
}

static int finish_one(void *context, void *path, struct error *err)
{
    (void)context;
    return file_flush(path, err);
}

int flush_tree(const char *root, enum flush_scope scope, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct texts paths = { 0 };
    if (list_tree(arena, root, scope, &paths, err) < 0 ||
        pool_run(PARALLEL_FLUSHES, &paths.untyped, start_one, NULL, err) < 0)
        return -1;
    return pool_run(PARALLEL_FLUSHES, &paths.untyped, finish_one, NULL, err);
}
