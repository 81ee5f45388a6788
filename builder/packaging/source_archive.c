#include "packaging/source_archive.h"

#include "base/sink.h"
#include "base/temporary.h"
#include "base/url.h"
#include "formats/tar_header.h"
#include "packaging/git.h"
#include "packaging/project_tree.h"

enum {
    FILE_LIMIT_BYTES = 32 << 20,
    TOTAL_LIMIT_BYTES = 250 << 20,
    WALK_LIMIT = 200000
};

static bool is_our_output(const char *path)
{
    struct stat file, output;
    bool found = false;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && stat(path, &file) == 0; fd++)
        found |=
            fstat(fd, &output) == 0 && output.st_dev == file.st_dev && output.st_ino == file.st_ino;
    return found;
}

bool source_archive_is_environment(struct arena *arena, const char *folder)
{
    static const char *const signs[] = { "pyvenv.cfg", "conda-meta", "share/tfbundle",
                                         ".tfbundle-only" };
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (file_exists(arena_format(arena, "%s/%s", folder, signs[i])))
            return true;
    }
    return false;
}

/* Environments, caches, logs and tfbundle's own results are no part of a project. */
static bool is_foreign(struct arena *arena, const char *root, const char *path)
{
    static const char *const names[] = {
        ".git",          ".hg",         "__pycache__", "*.pyc",
        "*.egg-info",    ".tox",        ".*_cache",    "node_modules",
        ".*.tfbundle-*", "*.lock.json", "*.log",       "slurm-*.out",
        "nohup.out",     NULL
    };
    const char *whole = arena_format(arena, "%s/%s", root, path);
    if (file_is_folder(whole) && source_archive_is_environment(arena, whole))
        return true;
    return text_matches_any(path_base(path), names) || is_our_output(whole) ||
           (text_ends(path, ".json") &&
            file_exists(arena_format(arena, "%.*s.lock.json",
                                     (int)(strlen(whole) - strlen(".json")), whole)));
}

static void walk(struct arena *arena, const char *root, const char *prefix, struct texts *paths)
{
    struct texts names = folder_list_or_empty(arena, arena_format(arena, "%s/%s", root, prefix));
    LIST_EACH (name, &names) {
        const char *path = arena_format(arena, "%s%s", prefix, name);
        struct stat status;
        if (paths->count == WALK_LIMIT ||
            lstat(arena_format(arena, "%s/%s", root, path), &status) < 0)
            continue;
        if (!S_ISDIR(status.st_mode))
            LIST_ADD(arena, paths, path);
        else if (!is_foreign(arena, root, path))
            walk(arena, root, arena_format(arena, "%s/", path), paths);
    }
}

/* `verdicts` remembers each directory's, as "own" or "foreign". */
static bool is_own(struct arena *arena, const char *root, const char *path, struct map *verdicts)
{
    if (*path && !map_get(verdicts, path))
        map_put(arena, verdicts, path,
                is_own(arena, root, path_parent(arena, path), verdicts) &&
                        !is_foreign(arena, root, path)
                    ? "own"
                    : "foreign");
    return !*path || text_equal(map_get(verdicts, path), "own");
}

struct texts source_archive_list(struct arena *arena, const char *folder)
{
    struct texts all = { 0 }, own = { 0 };
    struct map verdicts = { 0 };
    if (!git_list_files(arena, folder, &all))
        walk(arena, folder, "", &all);
    LIST_EACH (path, &all) {
        if (path_is_plain(path) && is_own(arena, folder, path, &verdicts))
            LIST_ADD(arena, &own, path);
    }
    texts_sort(&own);
    return texts_distinct(arena, &own);
}

static const char *top_of(struct arena *arena, const char *path)
{
    return arena_slice(arena, path, strchr(path, '/') ? strcspn(path, "/") : 0);
}

/* Projects keep data and checkpoints beside their code. Large files are left out, and if the rest
 * is still too much, so are the top directories that hold no Python. */
static struct texts without_data(struct arena *arena, const char *folder, const struct texts *paths)
{
    struct texts small = { 0 }, kept = { 0 };
    struct map has_code = { 0 };
    int64_t total = 0;
    LIST_EACH (path, paths) {
        int64_t size = file_size(arena_format(arena, "%s/%s", folder, path));
        if (size <= FILE_LIMIT_BYTES)
            LIST_ADD(arena, &small, path);
        total += size > 0 && size <= FILE_LIMIT_BYTES ? size : 0;
        if (text_ends(path, ".py"))
            map_put(arena, &has_code, top_of(arena, path), path);
    }
    LIST_EACH (path, &small) {
        const char *top = top_of(arena, path);
        bool is_data = total > TOTAL_LIMIT_BYTES && *top && !map_get(&has_code, top);
        if (!is_data)
            LIST_ADD(arena, &kept, path);
    }
    return kept;
}

static int add_member(struct sink *out, const char *folder, const char *path, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    auto_buffer struct buffer member = { 0 };
    const char *whole = arena_format(arena, "%s/%s", folder, path),
               *link = file_link_target(arena, whole);
    struct tar_member header = { arena_format(arena, "source/%s", path), .link = "", .type = '0' };
    struct stat status;
    /* git also lists deleted files, and a link out of the directory means nothing elsewhere. */
    if (link ? !path_fold(arena, path_parent(arena, path), link)
             : stat(whole, &status) < 0 || !S_ISREG(status.st_mode))
        return 0;
    auto_close int fd = link ? -1 : open(whole, O_RDONLY | O_CLOEXEC);
    if (link) {
        header = (struct tar_member){ header.name, link, '2', .mode = 0777 };
    } else if (fd < 0) {
        return error_errno(err, "cannot read '%s'", whole);
    } else {
        header.mode = status.st_mode & S_IXUSR ? 0755 : 0644;
        header.size_bytes = (uint64_t)status.st_size;
    }
    tar_header_add(&member, header);
    uint64_t end = out->position + member.size + header.size_bytes;
    if (sink_write(out, member.data, member.size, err) < 0 ||
        (!link && sink_copy(out, stream_of_fd(&fd), err) < 0))
        return -1;
    if (out->position != end)
        return error_set(err, "'%s' changed while it was read; try again", path);
    return sink_pad(out, TAR_BLOCK_BYTES, err);
}

/* `hash` may be NULL. */
static int write_archive(const char *folder, const struct texts *paths, const char *archive,
                         struct hash *hash, struct error *err)
{
    static const char end[2 * TAR_BLOCK_BYTES];
    auto_close int fd = open(archive, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    struct sink out = { .fd = fd, .hash = hash };
    if (fd < 0)
        return error_errno(err, "cannot create '%s'", archive);
    LIST_EACH (path, paths) {
        if (interrupt_check(err) < 0 || add_member(&out, folder, path, err) < 0)
            return error_wrap(err, "'%s'", folder);
    }
    if (sink_write(&out, end, sizeof(end), err) < 0)
        return -1;
    return fd_close(&fd, err);
}

static struct texts list_code(struct arena *arena, const char *folder)
{
    struct texts all = source_archive_list(arena, folder);
    return without_data(arena, folder, &all);
}

int source_archive_of_code(const char *folder, const char *archive, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct texts paths = list_code(arena, folder), kept = { 0 };
    int64_t total = 0;
    /* Past the limit lies a data set among the code, and nothing reads that to learn requirements.
     */
    LIST_EACH (path, &paths) {
        total += file_size(arena_format(arena, "%s/%s", folder, path));
        if (total <= TOTAL_LIMIT_BYTES || !strchr(path, '/') || project_tree_is_code(path) ||
            text_ends(path, ".txt"))
            LIST_ADD(arena, &kept, path);
    }
    return write_archive(folder, &kept, archive, NULL, err);
}

bool source_archive_has_hash(const char *folder, const char *sha256)
{
    auto_arena struct arena *arena = arena_new();
    auto_hash struct hash *hash = hash_new();
    struct texts paths = list_code(arena, folder);
    return write_archive(folder, &paths, "/dev/null", hash, IGNORE_ERROR) == 0 &&
           text_equal(hash_finish(hash).hex, sha256);
}

static int archive_clone(struct arena *arena, const char *clone, const char *sha256,
                         const char *archive, struct error *err)
{
    struct texts paths = { 0 };
    if (sha256 && source_archive_has_hash(clone, sha256))
        paths = list_code(arena, clone);
    else
        git_list_files(arena, clone, &paths);
    texts_sort(&paths);
    if (strstr(file_read_or_empty(arena, arena_format(arena, "%s/.gitattributes", clone), 1 << 20),
               "filter=lfs"))
        log_warning("this commit holds only pointers to the files that git LFS keeps; if the "
                    "package needs those, clone it yourself and name that directory");
    return write_archive(clone, &paths, archive, NULL, err);
}

int source_archive_of_commit(struct arena *arena, const char *url, const char *revision,
                             const char *sha256, const char *archive, const char **commit,
                             struct error *err)
{
    const char *clone = temporary_path(arena, arena_format(arena, "%s.clone", archive));
    int result = git_check_out(arena, url, revision, clone, commit, err) < 0
                     ? -1
                     : archive_clone(arena, clone, sha256, archive, err);
    folder_remove(clone, IGNORE_ERROR);
    return result < 0 ? error_wrap(err, "getting %s", url) : 0;
}
