#include "cluster/shipped_versions.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "base/temporary.h"
#include "bundle/manifest.h"

#define CURRENT "current"

const char *shelf_path(const struct shelf *shelf, const char *name)
{
    return arena_format(shelf->arena, "%s/%s", shelf->folder, name);
}

static int describe(struct arena *arena, const char *destination, const char *name,
                    struct shelf *shelf, struct stat *status, struct error *err)
{
    if (stat(destination, status) < 0)
        return error_errno(err, "cannot use '%s'", destination);
    /* A file gets its folder's group unasked only below a setgid bit. */
    bool must_ask = !(status->st_mode & S_ISGID) && status->st_gid != getegid() &&
                    (geteuid() == 0 || group_member(status->st_gid));
    destination = text_equal(destination, "/") ? "" : destination;
    *shelf = (struct shelf){ arena, name, arena_format(arena, "%s/%s", destination, name),
                             arena_format(arena, "%s/modulefiles/%s", destination, name),
                             must_ask ? status->st_gid : (gid_t)-1 };
    return 0;
}

/* Whoever may write in DEST could rename these folders away, so letting them ship there too gives
 * them nothing new. The mode is given at creation: chmod would undo setgid bits and ACLs. */
static int create_shared_folder(const struct shelf *shelf, const char *path,
                                mode_t destination_mode, struct error *err)
{
    bool open_to_group = (destination_mode & (S_IWGRP | S_ISVTX)) == S_IWGRP;
    mode_t usual = umask(0);
    int result = mkdir(path, open_to_group ? 0775 : 0755);
    umask(usual);
    if (result < 0 && !(errno == EEXIST && file_is_folder(path)))
        return error_errno(err, "cannot create the folder '%s'", path);
    return result == 0 ? file_give_group(path, shelf->group, err) : 0;
}

int shelf_create(struct arena *arena, const char *destination, const char *name,
                 struct shelf *shelf, struct error *err)
{
    struct stat status;
    if (folder_create(destination, err) < 0 ||
        describe(arena, destination, name, shelf, &status, err) < 0)
        return -1;
    const char *current = shelf_path(shelf, CURRENT);
    if (manifest_is_bundle(shelf->folder) || (file_exists(current) && !shelf_current(shelf)))
        return error_set(err,
                         "'%s' is there already, and 'tfbundle ship' did not make it; choose "
                         "another folder, or --name",
                         shelf->folder);
    const char *folders[] = { shelf->folder, path_parent(arena, shelf->modules), shelf->modules };
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (create_shared_folder(shelf, folders[i], status.st_mode, err) < 0)
            return -1;
    }
    return 0;
}

int shelf_open(struct arena *arena, const char *folder, struct shelf *shelf, struct error *err)
{
    const char *real = NULL;
    struct stat status;
    if (file_absolute(arena, folder, &real, err) < 0 ||
        describe(arena, path_parent(arena, real), path_base(real), shelf, &status, err) < 0)
        return -1;
    if (shelf_current(shelf) || shelf_versions(shelf).count)
        return 0;
    return error_set(
        err, "nothing was shipped to '%s'; name DEST/NAME, the folder that holds '" CURRENT "'",
        folder);
}

static bool is_id(const char *name)
{
    return strlen(name) == MANIFEST_ID_DIGITS && strspn(name, "0123456789abcdef") == strlen(name);
}

static int compare_oldest_first(const void *left, const void *right)
{
    const struct timespec *a = &((const struct shelf_version *)left)->shipped,
                          *b = &((const struct shelf_version *)right)->shipped;
    return a->tv_sec != b->tv_sec ? (a->tv_sec > b->tv_sec) - (a->tv_sec < b->tv_sec)
                                  : (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

struct list shelf_versions(const struct shelf *shelf)
{
    auto_error struct error ignored = { 0 };
    struct list names = { 0 }, versions = { 0 };
    folder_list(shelf->arena, shelf->folder, &names, &ignored);
    for (size_t i = 0; i < names.count; i++) {
        struct stat status;
        auto_free char *manifest =
            text_format("%s/%s/" MANIFEST_PATH, shelf->folder, (char *)names.items[i]);
        if (!is_id(names.items[i]) || stat(manifest, &status) < 0)
            continue;
        struct shelf_version *version = arena_alloc(shelf->arena, sizeof(*version));
        *version = (struct shelf_version){ names.items[i], status.st_mtim };
        list_add(shelf->arena, &versions, version);
    }
    list_sort(&versions, compare_oldest_first);
    return versions;
}

static const char *id_behind(const struct shelf *shelf, const char *link)
{
    const char *target = file_link_target(shelf->arena, link);
    return target && is_id(target) ? target : NULL;
}

const char *shelf_current(const struct shelf *shelf)
{
    return id_behind(shelf, shelf_path(shelf, CURRENT));
}

static const char *before_path(const struct shelf *shelf, const char *id)
{
    return arena_format(shelf->arena, "%s/.before-%s", shelf->folder, id);
}

const char *shelf_before(const struct shelf *shelf, const char *id)
{
    const char *before = id ? id_behind(shelf, before_path(shelf, id)) : NULL;
    return before && manifest_is_bundle(shelf_path(shelf, before)) ? before : NULL;
}

static int prepare_link(const struct shelf *shelf, const char *path, const char *id,
                        struct error *err)
{
    const char *link = temporary_path(shelf->arena, path);
    if (symlink(id, link) < 0)
        return error_errno(err, "cannot write in '%s'", shelf->folder);
    if (file_give_group(link, shelf->group, err) == 0)
        return 0;
    unlink(link);
    return -1;
}

static int place_link(const struct shelf *shelf, const char *path, struct error *err)
{
    const char *link = temporary_path(shelf->arena, path);
    if (rename(link, path) == 0)
        return 0;
    error_errno(err, "cannot replace '%s'", path);
    unlink(link);
    return -1;
}

int shelf_announce(const struct shelf *shelf, const char *id, struct error *err)
{
    temporary_sweep(shelf->folder, NULL);
    temporary_sweep(shelf->modules, NULL);
    return prepare_link(shelf, shelf_path(shelf, CURRENT), id, err);
}

int shelf_switch(const struct shelf *shelf, struct error *err)
{
    return place_link(shelf, shelf_path(shelf, CURRENT), err);
}

void shelf_withdraw(const struct shelf *shelf)
{
    unlink(temporary_path(shelf->arena, shelf_path(shelf, CURRENT)));
}

int shelf_note_before(const struct shelf *shelf, const char *id, const char *before,
                      struct error *err)
{
    const char *path = before_path(shelf, id);
    return prepare_link(shelf, path, before, err) < 0 ? -1 : place_link(shelf, path, err);
}

/* An announcement becomes `current`, so it is read first. */
static bool is_wanted(const struct shelf *shelf, const char *id)
{
    struct list announced = temporary_list(shelf->arena, shelf->folder, CURRENT);
    for (size_t i = 0; i < announced.count; i++) {
        if (text_equal(id_behind(shelf, announced.items[i]), id) &&
            !temporary_is_stale(announced.items[i]))
            return true;
    }
    return text_equal(shelf_current(shelf), id);
}

int shelf_remove(const struct shelf *shelf, const char *id, struct error *err)
{
    struct arena *arena = shelf->arena;
    const char *path = shelf_path(shelf, id), *aside = temporary_path(arena, path);
    if (is_wanted(shelf, id))
        return 0;
    struct stat status;
    if (stat(path, &status) == 0 && geteuid() != 0 && status.st_uid != geteuid())
        return error_set(err, "'%s' belongs to user %u, who alone can prune it", path,
                         status.st_uid);
    if (rename(path, aside) < 0)
        return errno == ENOENT ? 1 : error_errno(err, "cannot remove '%s'", path);
    if (is_wanted(shelf, id) && rename(aside, path) == 0)
        return 0;
    unlink(arena_format(arena, "%s/%s", shelf->modules, id));
    unlink(arena_format(arena, "%s/%s.lua", shelf->modules, id));
    unlink(before_path(shelf, id));
    /* NFS keeps a file that some job has open. */
    auto_error struct error busy = { 0 };
    if (folder_remove(aside, &busy) < 0)
        log_warning("%s; the next ship or prune here tries again", busy.message);
    return 1;
}
