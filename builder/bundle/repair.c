#include "bundle/repair.h"

#include "base/modes.h"
#include "base/publish.h"
#include "bundle/manifest.h"

static const char *inside(const struct repair *repair, const char *path)
{
    return arena_format(repair->arena, "%s/%s", repair->bundle->root, path);
}

/* Makes the way for `path` in the directory that takes people's files, and returns its place there.
 */
static const char *place_aside(struct repair *repair, const char *path, struct error *err)
{
    struct arena *arena = repair->arena;
    if (!repair->aside) {
        const char *folder = publish_free_name(arena, repair->bundle->root, "added");
        if (mkdir(folder, 0700) < 0) {
            error_errno(err, "cannot create '%s'", folder);
            return NULL;
        }
        repair->aside = folder;
        if (modes_take_over(folder, repair->bundle->root, 0777, err) < 0)
            return NULL;
    }
    const char *parent = "";
    struct texts names = texts_split(arena, path_parent(arena, path), "/");
    LIST_EACH (name, &names) {
        parent = arena_format(arena, "%s%s/", parent, name);
        const char *folder = arena_format(arena, "%s/%s", repair->aside, parent);
        struct stat model = { .st_mode = 0755 };
        stat(inside(repair, parent), &model);
        if (mkdir(folder, (model.st_mode & 0777) | S_IRWXU) < 0 && errno != EEXIST) {
            error_errno(err, "cannot create '%s'", folder);
            return NULL;
        }
    }
    return arena_format(arena, "%s/%s", repair->aside, path);
}

/* An added file is moved and not deleted, because someone put it there. */
static int move_aside(struct repair *repair, const char *path, struct error *err)
{
    const char *to = place_aside(repair, path, err);
    if (!to)
        return -1;
    if (rename(inside(repair, path), to) < 0)
        return error_errno(err, "cannot move '%s' aside", inside(repair, path));
    LIST_ADD(repair->arena, &repair->moved, path);
    /* The directories that held only this file have gone with it. */
    const char *folder = path_parent(repair->arena, path);
    while (*folder && rmdir(inside(repair, folder)) == 0)
        folder = path_parent(repair->arena, folder);
    return 0;
}

/* A changed file may be someone's edit. A hard link keeps it without leaving its place empty. */
static int keep_changed(struct repair *repair, const char *path, struct error *err)
{
    const char *to = place_aside(repair, path, err);
    struct stat status;
    if (!to)
        return -1;
    if (link(inside(repair, path), to) == 0 && lstat(to, &status) == 0 && status.st_nlink > 1)
        return 0;
    return rename(inside(repair, path), to) < 0
               ? error_errno(err, "cannot move '%s' aside", inside(repair, path))
               : 0;
}

/* Makes the missing directories above `path`, and fails on a link among them. */
static int make_way(struct repair *repair, const char *path, gid_t group, struct error *err)
{
    const char *parent = path_parent(repair->arena, path), *folder = inside(repair, parent);
    struct stat status;
    if (!*parent)
        return 0;
    if (make_way(repair, parent, group, err) < 0)
        return -1;
    if (lstat(folder, &status) == 0)
        return S_ISDIR(status.st_mode)
                   ? 0
                   : error_set(err, "'%s' is no directory; move it away", folder);
    return mkdir(folder, 0755) < 0 ? error_errno(err, "cannot create '%s'", folder)
                                   : file_give_group(folder, group, err);
}

/* A restored file copies the manifest's group and write permission, which shipping changes. */
static int put_back(struct repair *repair, const struct bundle_file *file, const char *fresh,
                    struct error *err)
{
    const char *path = inside(repair, file->path);
    struct stat model, status;
    if (stat(inside(repair, MANIFEST_PATH), &model) < 0 || lstat(fresh, &status) < 0)
        return error_errno(err, "cannot restore '%s'", path);
    gid_t group = status.st_gid != model.st_gid && (geteuid() == 0 || group_member(model.st_gid))
                      ? model.st_gid
                      : (gid_t)-1;
    if (make_way(repair, file->path, group, err) < 0 || file_give_group(fresh, group, err) < 0)
        return -1;
    if (!file->link && !(model.st_mode & S_IWUSR) && chmod(fresh, status.st_mode & 0555) < 0)
        return error_errno(err, "cannot restore '%s'", path);
    bool has_content = lstat(path, &status) == 0 && (S_ISDIR(status.st_mode) || status.st_size > 0);
    if (has_content &&
        (S_ISDIR(status.st_mode) ? move_aside : keep_changed)(repair, file->path, err) < 0)
        return -1;
    if ((file->link ? publish_name : publish_file)(fresh, path, err) < 0)
        return -1;
    LIST_ADD(repair->arena, &repair->restored, file->path);
    return interrupt_check(err);
}

static int restore(struct repair *repair, const struct bundle_file *file, struct stage **fresh,
                   struct error *err)
{
    struct arena *arena = repair->arena;
    if (file->link) {
        const char *link = arena_format(arena, "%s/link", repair->scratch);
        return symlink(file->link, link) < 0 ? error_errno(err, "cannot create '%s'", link)
                                             : put_back(repair, file, link, err);
    }
    if (!*fresh && repair->rebuild(repair->context, fresh, err) < 0)
        return -1;
    const struct stage_entry *entry = stage_find(*fresh, file->path);
    if (entry && !entry->link && text_equal(entry->digest.hex, file->sha256) &&
        entry->executable == file->executable)
        return put_back(repair, file, arena_format(arena, "%s/%s", repair->fresh_root, file->path),
                        err);
    LIST_ADD(arena, &repair->impossible, file->path);
    return 0;
}

static int verify_again(struct repair *repair, struct verdict *verdict, struct error *err)
{
    *verdict = (struct verdict){ 0 };
    return verify_bundle(repair->arena, repair->bundle, repair->jobs, verdict, err);
}

int repair_bundle(struct repair *repair, struct verdict *verdict, struct error *err)
{
    /* This comes first, because a link in a directory's place makes the files behind it seem
     * present. */
    LIST_EACH (entry, &verdict->added) {
        if (move_aside(repair, entry, err) < 0)
            return -1;
    }
    if (verdict->added.count && verify_again(repair, verdict, err) < 0)
        return -1;
    const struct texts *faults[] = { &verdict->changed, &verdict->missing, &verdict->unreadable };
    struct stage *fresh = NULL;
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        for (size_t j = 0; j < faults[i]->count; j++) {
            const struct bundle_file *file = map_get(&repair->bundle->by_path, faults[i]->items[j]);
            if (file && restore(repair, file, &fresh, err) < 0)
                return -1;
        }
    }
    return repair->restored.count ? verify_again(repair, verdict, err) : 0;
}
