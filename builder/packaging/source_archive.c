#include "packaging/source_archive.h"

#include "base/sink.h"
#include "base/temporary.h"
#include "base/url.h"
#include "formats/tar_header.h"
#include "packaging/git.h"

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

/* Environments, caches, logs and tfbundle's own results are no part of a project. */
static bool is_foreign(struct arena *arena, const char *root, const char *path)
{
    static const char *const names[] = {
        ".git",          ".hg",         "__pycache__", "*.pyc",
        "*.egg-info",    ".tox",        ".*_cache",    "node_modules",
        ".*.tfbundle-*", "*.lock.json", "*.log",       "slurm-*.out",
        "nohup.out",     NULL
    };
    static const char *const signs[] = { "pyvenv.cfg", "conda-meta", "share/tfbundle",
                                         ".tfbundle-only" };
    const char *whole = arena_format(arena, "%s/%s", root, path);
    bool is_folder = file_is_folder(whole);
    for (size_t i = 0; is_folder && i < COUNT_OF(signs); i++) {
        if (file_exists(arena_format(arena, "%s/%s", whole, signs[i])))
            return true;
    }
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

/* `verdicts` remembers each folder's, as "own" or "foreign". */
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
    LIST_EACH (path, &all)
        LIST_ADD(arena, &own,
                 path_is_plain(path) && is_own(arena, folder, path, &verdicts) ? path : NULL);
    texts_sort(&own);
    return texts_distinct(arena, &own);
}

static const char *top_of(struct arena *arena, const char *path)
{
    return arena_slice(arena, path, strchr(path, '/') ? strcspn(path, "/") : 0);
}

/* Projects keep data and checkpoints beside their code. Large files are left out, and if the rest
 * is still too much, so are the top folders that hold no Python. */
static struct texts without_data(struct arena *arena, const char *folder, const struct texts *paths,
                                 struct buffer *left_out)
{
    struct texts small = { 0 }, kept = { 0 }, named = { 0 };
    struct map has_code = { 0 };
    int64_t total = 0;
    LIST_EACH (path, paths) {
        int64_t size = file_size(arena_format(arena, "%s/%s", folder, path));
        LIST_ADD(arena, size > FILE_LIMIT_BYTES ? &named : &small, path);
        total += size > 0 && size <= FILE_LIMIT_BYTES ? size : 0;
        if (text_ends(path, ".py"))
            map_put(arena, &has_code, top_of(arena, path), path);
    }
    LIST_EACH (path, &small) {
        const char *top = top_of(arena, path);
        bool is_data = total > TOTAL_LIMIT_BYTES && *top && !map_get(&has_code, top);
        LIST_ADD(arena, is_data ? &named : &kept, is_data ? top : path);
    }
    named = texts_distinct(arena, &named);
    if (left_out && named.count)
        buffer_format(left_out, "these are left out as too large for code: %s",
                      texts_join(arena, &named, ", "));
    return kept;
}

static int add_member(struct sink *out, const char *folder, const char *path, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    auto_buffer struct buffer member = { 0 }, content = { 0 };
    const char *whole = arena_format(arena, "%s/%s", folder, path),
               *link = file_link_target(arena, whole);
    struct tar_member header = { arena_format(arena, "source/%s", path), .link = "", .type = '0' };
    struct stat status;
    /* git also lists deleted files, and a link out of the folder means nothing elsewhere. */
    if (link ? !path_fold(arena, path_parent(arena, path), link)
             : stat(whole, &status) < 0 || !S_ISREG(status.st_mode))
        return 0;
    if (!link && file_read(whole, FILE_LIMIT_BYTES, &content, err) < 0)
        return -1;
    if (link)
        header = (struct tar_member){ header.name, link, '2', .mode = 0777 };
    else
        header.mode = status.st_mode & S_IXUSR ? 0755 : 0644;
    header.size_bytes = content.size;
    tar_header_add(&member, header);
    if (sink_write(out, member.data, member.size, err) < 0 ||
        sink_write(out, buffer_text(&content), content.size, err) < 0)
        return -1;
    if (out->position > TOTAL_LIMIT_BYTES)
        return error_set(err,
                         "its files are more than the limit of %s; move the data elsewhere, or "
                         "list it in .gitignore",
                         text_size(TOTAL_LIMIT_BYTES).text);
    return sink_pad(out, TAR_BLOCK_BYTES, err);
}

int source_archive_of_folder(const char *folder, const char *archive, struct buffer *left_out,
                             struct error *err)
{
    static const char end[2 * TAR_BLOCK_BYTES];
    auto_arena struct arena *arena = arena_new();
    struct texts all = source_archive_list(arena, folder),
                 paths = without_data(arena, folder, &all, left_out);
    auto_close int fd = open(archive, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    struct sink out = { .fd = fd };
    if (fd < 0)
        return error_errno(err, "cannot create '%s'", archive);
    LIST_EACH (path, &paths) {
        if (interrupt_check(err) < 0 || add_member(&out, folder, path, err) < 0)
            return error_wrap(err, "'%s'", folder);
    }
    return sink_write(&out, end, sizeof(end), err) < 0 ? -1 : fd_close(&fd, err);
}

int source_archive_of_commit(struct arena *arena, const char *url, const char *revision,
                             const char *archive, const char **commit, struct error *err)
{
    auto_error struct error ignored = { 0 };
    const char *clone = temporary_path(arena, arena_format(arena, "%s.clone", archive));
    int result = git_check_out(arena, url, revision, clone, commit, err) < 0
                     ? -1
                     : source_archive_of_folder(clone, archive, NULL, err);
    folder_remove(clone, &ignored);
    return result < 0 ? error_wrap(err, "getting %s", url) : 0;
}
