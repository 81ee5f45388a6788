#include "assemble/stage_private.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"

enum {
    EDIT_LIMIT_BYTES = 32 << 20
};

static void close_stage(void *stage)
{
    fd_release(&((struct stage *)stage)->root_fd);
    free(stage);
}

int stage_create(struct arena *arena, const char *root, const struct list *exclude,
                 struct stage **out, struct error *err)
{
    int fd =
        mkdir(root, 0755) < 0 ? -1 : open(root, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot create '%s'", root);
    *out = arena_adopt(arena, malloc(sizeof(struct stage)), close_stage);
    **out = (struct stage){ arena, fd, .mutex = PTHREAD_MUTEX_INITIALIZER };
    if (exclude)
        (*out)->exclude = *exclude;
    return 0;
}

/* Opens the folder that holds the entry, creating what is missing. */
static int open_parent(const struct stage *stage, const struct stage_entry *entry,
                       struct error *err)
{
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    auto_free char *copy = memory_check(strdup(entry->disk_path));
    int fd = fcntl(stage->root_fd, F_DUPFD_CLOEXEC, 0);
    for (char *name = copy, *slash; fd >= 0 && (slash = strchr(name, '/')); name = slash + 1) {
        *slash = '\0';
        auto_close int parent = fd;
        fd = openat(parent, name, flags);
        if (fd < 0 && errno == ENOENT && (mkdirat(parent, name, 0755) == 0 || errno == EEXIST))
            fd = openat(parent, name, flags);
    }
    return fd < 0 ? error_errno(err, "cannot create the folder of '%s'", entry->path) : fd;
}

static int open_entry(const struct stage *stage, const struct stage_entry *entry, int flags,
                      struct error *err)
{
    auto_close int parent = open_parent(stage, entry, err);
    if (parent < 0)
        return -1;
    int fd = openat(parent, path_base(entry->disk_path), flags | O_NOFOLLOW | O_CLOEXEC,
                    entry->executable ? 0755 : 0644);
    return fd < 0 ? error_errno(err, "cannot %s '%s'", flags & O_CREAT ? "create" : "open",
                                entry->path)
                  : fd;
}

static int write_entry(struct stage *stage, const struct stage_entry *entry, int flags,
                       struct stream content, struct error *err)
{
    auto_close int fd = open_entry(stage, entry, O_WRONLY | flags, err);
    if (fd < 0)
        return -1;
    if (stream_copy(content, fd, err) < 0 || fd_close(&fd, err) < 0)
        return error_wrap(err, "'%s'", entry->path);
    return 0;
}

static int begin_entry(struct stage *stage, struct stage_entry wanted, struct stage_entry **out,
                       struct error *err)
{
    *out = NULL;
    if (!path_is_plain(wanted.path))
        return error_set(err, "'%s' is not a plain path inside the bundle", wanted.path);
    bool protected = wanted.owner->rank == 0 || text_after(wanted.path, "share/tfbundle/");
    if (!protected && text_matches_any(wanted.path, (const char *const *)stage->exclude.items))
        return 0;
    *out = arena_alloc(stage->arena, sizeof(**out));
    **out = wanted;
    (*out)->path = arena_copy(stage->arena, wanted.path);
    return stage_claim(stage, *out, err);
}

int stage_add(struct stage *stage, const struct stage_owner *owner, const char *path,
              bool executable, struct stream content, struct stage_entry **out, struct error *err)
{
    struct stage_entry *entry = NULL;
    if (begin_entry(stage, (struct stage_entry){ path, NULL, owner, .executable = executable },
                    &entry, err) < 0)
        return -1;
    if (out)
        *out = entry;
    return entry ? write_entry(stage, entry, O_CREAT | O_EXCL, content, err) : 0;
}

int stage_add_bytes(struct stage *stage, const struct stage_owner *owner, const char *path,
                    bool executable, struct bytes content, struct stage_entry **out,
                    struct error *err)
{
    return stage_add(stage, owner, path, executable, stream_of_bytes(&content), out, err);
}

int stage_add_link(struct stage *stage, const struct stage_owner *owner, const char *path,
                   const char *target, struct stage_entry **out, struct error *err)
{
    if (!*target || !text_is_printable(target))
        return error_set(err, "the link '%s' has an empty or unprintable target", path);
    struct stage_entry *entry = NULL;
    if (begin_entry(stage,
                    (struct stage_entry){ path, arena_copy(stage->arena, target), .owner = owner },
                    &entry, err) < 0)
        return -1;
    if (out)
        *out = entry;
    if (!entry)
        return 0;
    auto_close int parent = open_parent(stage, entry, err);
    if (parent < 0)
        return -1;
    if (symlinkat(target, parent, path_base(entry->disk_path)) < 0)
        return error_errno(err, "cannot create the link '%s'", path);
    return 0;
}

int stage_open(struct stage *stage, const struct stage_entry *entry, bool writable,
               struct error *err)
{
    return open_entry(stage, entry, writable ? O_RDWR : O_RDONLY, err);
}

int stage_read(struct stage *stage, const struct stage_entry *entry, struct buffer *out,
               struct error *err)
{
    auto_close int fd = stage_open(stage, entry, false, err);
    if (fd < 0)
        return -1;
    if (stream_collect(stream_of_fd(&fd), EDIT_LIMIT_BYTES, out, err) < 0)
        return error_wrap(err, "'%s'", entry->path);
    return 0;
}

int stage_rewrite(struct stage *stage, struct stage_entry *entry, struct bytes content,
                  struct error *err)
{
    entry->digest = (struct digest){ 0 };
    return write_entry(stage, entry, O_TRUNC, stream_of_bytes(&content), err);
}

int stage_make_executable(struct stage *stage, struct stage_entry *entry, struct error *err)
{
    if (entry->executable || entry->link)
        return 0;
    auto_close int fd = stage_open(stage, entry, false, err);
    if (fd < 0)
        return -1;
    entry->executable = true;
    return fchmod(fd, 0755) < 0 ? error_errno(err, "cannot make '%s' executable", entry->path) : 0;
}

int stage_remove(struct stage *stage, const struct stage_entry *entry, struct error *err)
{
    auto_close int parent = open_parent(stage, entry, err);
    if (parent < 0)
        return -1;
    if (unlinkat(parent, path_base(entry->disk_path), 0) < 0)
        return error_errno(err, "cannot remove '%s'", entry->path);
    if (stage_find(stage, entry->path) == entry)
        map_put(stage->arena, &stage->files, entry->path, NULL);
    return 0;
}
