#include "cluster/shipped_versions.h"

#include <limits.h>

#include "base/temporary.h"
#include "bundle/manifest.h"

#define CURRENT "current"

const char *shipped_versions_path(const struct shipped_versions *versions, const char *name)
{
    return arena_format(versions->arena, "%s/%s", versions->folder, name);
}

static int describe(struct arena *arena, const char *destination, const char *name,
                    struct shipped_versions *versions, struct stat *status, struct error *err)
{
    if (stat(destination, status) < 0)
        return error_errno(err, "cannot use '%s'", destination);
    /* A new file gets its folder's group by itself only if the folder is setgid. */
    bool must_ask = !(status->st_mode & S_ISGID) && status->st_gid != getegid() &&
                    (geteuid() == 0 || group_member(status->st_gid));
    destination = text_equal(destination, "/") ? "" : destination;
    *versions =
        (struct shipped_versions){ arena, name, arena_format(arena, "%s/%s", destination, name),
                                   arena_format(arena, "%s/modulefiles/%s", destination, name),
                                   must_ask ? status->st_gid : (gid_t)-1 };
    return 0;
}

/* Whoever may write in DEST could rename these folders away, so letting them ship there too gives
 * them nothing new. The mode is given at creation: chmod would undo setgid bits and ACLs. */
static int create_shared_folder(const struct shipped_versions *versions, const char *path,
                                mode_t destination_mode, struct error *err)
{
    bool open_to_group = (destination_mode & (S_IWGRP | S_ISVTX)) == S_IWGRP;
    mode_t usual = umask(0);
    int result = mkdir(path, open_to_group ? 0775 : 0755);
    umask(usual);
    if (result < 0 && !(errno == EEXIST && file_is_folder(path)))
        return error_errno(err, "cannot create the folder '%s'", path);
    return result == 0 ? file_give_group(path, versions->group, err) : 0;
}

int shipped_versions_create(struct arena *arena, const char *destination, const char *name,
                            struct shipped_versions *versions, struct error *err)
{
    struct stat status;
    if (folder_create(destination, err) < 0 ||
        describe(arena, destination, name, versions, &status, err) < 0)
        return -1;
    const char *current = shipped_versions_path(versions, CURRENT);
    if (manifest_is_bundle(versions->folder) ||
        (file_exists(current) && !shipped_versions_current(versions)))
        return error_set(err,
                         "'%s' is there already, and 'tfbundle ship' did not make it; choose "
                         "another folder, or --name",
                         versions->folder);
    const char *folders[] = { versions->folder, path_parent(arena, versions->modules),
                              versions->modules };
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (create_shared_folder(versions, folders[i], status.st_mode, err) < 0)
            return -1;
    }
    return 0;
}

int shipped_versions_open(struct arena *arena, const char *folder,
                          struct shipped_versions *versions, struct error *err)
{
    const char *real = NULL;
    struct stat status;
    if (file_absolute(arena, folder, &real, err) < 0 ||
        describe(arena, path_parent(arena, real), path_base(real), versions, &status, err) < 0)
        return -1;
    if (shipped_versions_current(versions) || shipped_versions_list(versions).count)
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
    const struct timespec *a = &((const struct shipped_version *)left)->shipped,
                          *b = &((const struct shipped_version *)right)->shipped;
    return a->tv_sec != b->tv_sec ? (a->tv_sec > b->tv_sec) - (a->tv_sec < b->tv_sec)
                                  : (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

struct version_list shipped_versions_list(const struct shipped_versions *versions)
{
    struct texts names = folder_list_or_empty(versions->arena, versions->folder);
    struct version_list all = { 0 };
    LIST_EACH (name, &names) {
        struct stat status;
        auto_free char *manifest = text_format("%s/%s/" MANIFEST_PATH, versions->folder, name);
        if (!is_id(name) || stat(manifest, &status) < 0)
            continue;
        LIST_ADD(versions->arena, &all,
                 ARENA_NEW(versions->arena, struct shipped_version, name, status.st_mtim));
    }
    list_sort(&all.untyped, compare_oldest_first);
    return all;
}

static const char *id_behind(const struct shipped_versions *versions, const char *link)
{
    const char *target = file_link_target(versions->arena, link);
    return target && is_id(target) ? target : NULL;
}

const char *shipped_versions_current(const struct shipped_versions *versions)
{
    return id_behind(versions, shipped_versions_path(versions, CURRENT));
}

static const char *before_path(const struct shipped_versions *versions, const char *id)
{
    return arena_format(versions->arena, "%s/.before-%s", versions->folder, id);
}

const char *shipped_versions_previous(const struct shipped_versions *versions, const char *id)
{
    const char *before = id ? id_behind(versions, before_path(versions, id)) : NULL;
    return before && manifest_is_bundle(shipped_versions_path(versions, before)) ? before : NULL;
}

static int prepare_link(const struct shipped_versions *versions, const char *path, const char *id,
                        struct error *err)
{
    const char *link = temporary_path(versions->arena, path);
    if (symlink(id, link) < 0)
        return error_errno(err, "cannot write in '%s'", versions->folder);
    if (file_give_group(link, versions->group, err) == 0)
        return 0;
    unlink(link);
    return -1;
}

static int place_link(const struct shipped_versions *versions, const char *path, struct error *err)
{
    const char *link = temporary_path(versions->arena, path);
    if (rename(link, path) == 0)
        return 0;
    error_errno(err, "cannot replace '%s'", path);
    unlink(link);
    return -1;
}

int shipped_versions_announce(const struct shipped_versions *versions, const char *id,
                              struct error *err)
{
    temporary_sweep(versions->folder, NULL);
    temporary_sweep(versions->modules, NULL);
    return prepare_link(versions, shipped_versions_path(versions, CURRENT), id, err);
}

int shipped_versions_switch(const struct shipped_versions *versions, struct error *err)
{
    return place_link(versions, shipped_versions_path(versions, CURRENT), err);
}

void shipped_versions_withdraw(const struct shipped_versions *versions)
{
    unlink(temporary_path(versions->arena, shipped_versions_path(versions, CURRENT)));
}

int shipped_versions_note_previous(const struct shipped_versions *versions, const char *id,
                                   const char *before, struct error *err)
{
    const char *path = before_path(versions, id);
    return prepare_link(versions, path, before, err) < 0 ? -1 : place_link(versions, path, err);
}

/* The announcements are read first, because one may become `current` at any moment. */
static bool is_wanted(const struct shipped_versions *versions, const char *id)
{
    struct texts announced = temporary_list(versions->arena, versions->folder, CURRENT);
    LIST_EACH (link, &announced) {
        if (text_equal(id_behind(versions, link), id) && !temporary_is_stale(link))
            return true;
    }
    return text_equal(shipped_versions_current(versions), id);
}

int shipped_versions_remove(const struct shipped_versions *versions, const char *id,
                            struct error *err)
{
    struct arena *arena = versions->arena;
    const char *path = shipped_versions_path(versions, id), *aside = temporary_path(arena, path);
    if (is_wanted(versions, id))
        return 0;
    struct stat status;
    if (stat(path, &status) == 0 && geteuid() != 0 && status.st_uid != geteuid())
        return error_set(err, "'%s' belongs to user %u, who alone can prune it", path,
                         status.st_uid);
    if (rename(path, aside) < 0)
        return errno == ENOENT ? 1 : error_errno(err, "cannot remove '%s'", path);
    if (is_wanted(versions, id) && rename(aside, path) == 0)
        return 0;
    unlink(arena_format(arena, "%s/%s", versions->modules, id));
    unlink(arena_format(arena, "%s/%s.lua", versions->modules, id));
    unlink(before_path(versions, id));
    /* NFS keeps a file that some job has open. */
    auto_error struct error busy = { 0 };
    if (folder_remove(aside, &busy) < 0)
        log_warning("%s; the next ship or prune here tries again", busy.message);
    return 1;
}
