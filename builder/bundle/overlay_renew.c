#include "bundle/overlay_renew.h"

#include "base/publish.h"

/* Every Python command of a bundle starts like this. */
#define SCRIPT_START "#!/bin/sh\n\f#"

enum {
    FILE_LIMIT_BYTES = 16 << 20
};

bool overlay_is_python_command(const char *path)
{
    char head[sizeof(SCRIPT_START)] = "";
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && stream_fill(stream_of_fd(&fd), head, sizeof(head) - 1, IGNORE_ERROR) > 0 &&
           text_equal(head, SCRIPT_START);
}

struct judging {
    struct arena *arena;
    const char *record, *old_bundle;
};

static bool is_recorded(const struct judging *judging, const char *sha256, const char *path)
{
    return strstr(judging->record, arena_format(judging->arena, "%s  %s\n", sha256, path));
}

static bool is_ours(const struct judging *judging, const struct stage_entry *entry,
                    const char *path)
{
    struct arena *arena = judging->arena;
    const char *link = file_link_target(arena, path),
               *in_bundle = arena_format(arena, "%s/%s", judging->old_bundle, entry->path);
    struct digest digest;
    if (link)
        return text_equal(link, entry->link) || text_equal(link, in_bundle);
    if (file_size(path) < 0 || hash_file(path, &digest, IGNORE_ERROR) < 0)
        return false;
    return text_equal(digest.hex, entry->digest.hex) ||
           is_recorded(judging, digest.hex, entry->path) || hash_file_is(in_bundle, digest.hex);
}

/* pip's commands stay, and so does an edit to a file that would be written the same again. */
static bool may_stay(const struct judging *judging, const struct stage_entry *entry,
                     const char *path)
{
    static const char *const essential[] = { "bin/python", "bin/python[0-9]*", "bin/activate*",
                                             "bin/tfbundle-*", NULL };
    if (text_after(entry->path, "bin/") && !text_matches_any(entry->path, essential) &&
        file_size(path) >= 0 && !overlay_is_python_command(path))
        return true;
    if (entry->link || file_link_target(judging->arena, path) || file_size(path) <= 0 ||
        entry->executable || text_equal(entry->path, "pyvenv.cfg") ||
        !is_recorded(judging, entry->digest.hex, entry->path))
        return false;
    log_line("Keeping '%s', which was edited", path);
    return true;
}

/* These two say what the other files were, so they change last. */
static int compare_order(const void *left, const void *right)
{
    const char *a = ((const struct stage_entry *)left)->path,
               *b = ((const struct stage_entry *)right)->path;
    int order = (text_equal(a, "pyvenv.cfg") + 2 * text_equal(a, OVERLAY_RECORD)) -
                (text_equal(b, "pyvenv.cfg") + 2 * text_equal(b, OVERLAY_RECORD));
    return order ? order : strcmp(a, b);
}

/* Files are replaced one by one, so running this again finishes the job. */
int overlay_renew(const struct overlay *overlay, const char *fresh, struct stage_entries entries,
                  struct error *err)
{
    struct arena *arena = overlay->arena;
    const char *folder = overlay->destination, *old_bundle = overlay_bundle(arena, folder);
    struct judging judging = { arena,
                               file_read_or_empty(arena,
                                                  arena_format(arena, "%s/" OVERLAY_RECORD, folder),
                                                  FILE_LIMIT_BYTES),
                               old_bundle ? old_bundle : overlay->bundle };
    list_sort(&entries.untyped, compare_order);
    LIST_EACH (entry, &entries) {
        const char *from = arena_format(arena, "%s/%s", fresh, entry->path);
        const char *to = arena_format(arena, "%s/%s", folder, entry->path);
        bool is_users = file_exists(to) && !text_equal(entry->path, OVERLAY_RECORD) &&
                        !is_ours(&judging, entry, to);
        if (is_users && may_stay(&judging, entry, to))
            continue;
        if ((is_users && publish_set_aside(to, to, err) < 0) ||
            folder_create(path_parent(arena, to), err) < 0 ||
            (entry->link ? publish_name : publish_file)(from, to, err) < 0)
            return -1;
    }
    return 0;
}
