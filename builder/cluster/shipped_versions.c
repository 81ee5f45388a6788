#include "cluster/shipped_versions.h"

#include "base/modes.h"
#include "base/publish.h"
#include "base/temporary.h"
#include "bundle/destination.h"
#include "bundle/manifest.h"
#include "bundle/retire.h"
#include "bundle/verify.h"
#include "parallel/cores.h"

#define CURRENT "current"
#define REMOVING "removing"
#define SHARING_REMEDY                                                                             \
    "Its owner can open that directory to the group with 'chmod g+w'. Or choose another DEST or "  \
    "--name."

enum {
    /* The wait for a prune must end, because another host's may have been killed. */
    PATIENCE_SECONDS = 30
};

const char *shipped_versions_path(const struct shipped_versions *versions, const char *name)
{
    return arena_format(versions->arena, "%s/%s", versions->folder, name);
}

static int describe(struct arena *arena, const char *destination, const char *name,
                    struct shipped_versions *versions, struct stat *status, struct error *err)
{
    if (stat(destination, status) < 0)
        return error_errno(err, "cannot use '%s'", destination);
    /* A new file gets its directory's group by itself only if the directory is setgid. */
    bool must_ask = !(status->st_mode & S_ISGID) && status->st_gid != getegid() &&
                    (geteuid() == 0 || group_member(status->st_gid));
    destination = text_equal(destination, "/") ? "" : destination;
    *versions =
        (struct shipped_versions){ arena, name, arena_format(arena, "%s/%s", destination, name),
                                   arena_format(arena, "%s/modulefiles/%s", destination, name),
                                   must_ask ? status->st_gid : (gid_t)-1 };
    return 0;
}

/* Whoever may write in DEST could rename these directories away, so letting them ship there too
 * gives them nothing new. In a sticky DEST they could not, and so each NAME stays its first
 * shipper's. */
static int create_shared_folder(const struct shipped_versions *versions, const char *path,
                                bool is_for_all_names, struct error *err)
{
    struct stat above;
    if (!is_for_all_names && stat(path_parent(versions->arena, path), &above) == 0 &&
        above.st_mode & S_ISVTX && mkdir(path, 0755) == 0)
        return file_give_group(path, versions->group, err) < 0
                   ? -1
                   : file_flush(path_parent(versions->arena, path), err);
    int created = modes_create_shared_folder(path, 0755, err);
    return created > 0 ? file_give_group(path, versions->group, err) : created;
}

int shipped_versions_create(struct arena *arena, const char *destination, const char *name,
                            struct shipped_versions *versions, struct error *err)
{
    struct stat status;
    if (destination_check_unshipped(destination, err) < 0 || folder_create(destination, err) < 0 ||
        describe(arena, destination, name, versions, &status, err) < 0)
        return -1;
    const char *current = shipped_versions_path(versions, CURRENT);
    if (file_exists(current) && !shipped_versions_current(versions))
        return error_set(err,
                         "'%s' names none of the versions beside it, so 'tfbundle ship' did not "
                         "make it; move it away, or choose another --name",
                         current);
    if (manifest_is_bundle(versions->folder))
        return error_set(err,
                         "'%s' is there already, and 'tfbundle ship' did not make it; choose "
                         "another directory, or --name",
                         versions->folder);
    const char *folders[] = { versions->folder, path_parent(arena, versions->modules),
                              versions->modules };
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (create_shared_folder(versions, folders[i], i == 1, err) < 0)
            return err->errnum == EACCES ? error_add_line(err, SHARING_REMEDY) : -1;
    }
    for (size_t i = 0; i < COUNT_OF(folders); i += 2) {
        if (access(folders[i], W_OK) < 0) {
            error_errno(err, "cannot write in '%s'", folders[i]);
            return err->errnum == EACCES ? error_add_line(err, SHARING_REMEDY) : -1;
        }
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
        err, "nothing was shipped to '%s'; name DEST/NAME, the directory that holds '" CURRENT "'",
        folder);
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
        if (!manifest_is_id(name) || stat(manifest, &status) < 0)
            continue;
        LIST_ADD(versions->arena, &all,
                 ARENA_NEW(versions->arena, struct shipped_version, name, status.st_mtim));
    }
    list_sort(&all.untyped, compare_oldest_first);
    return all;
}

/* A link that was made by hand may say "./ID", "ID/" or the whole path, or lead through another. */
static const char *id_behind(const struct shipped_versions *versions, const char *link)
{
    struct arena *arena = versions->arena;
    const char *target = file_link_target(arena, link), *real = NULL, *folder = NULL;
    if (!target || manifest_is_id(target))
        return target;
    if (file_absolute(arena, *target == '/' ? target : shipped_versions_path(versions, target),
                      &real, IGNORE_ERROR) < 0 ||
        file_absolute(arena, versions->folder, &folder, IGNORE_ERROR) < 0)
        return NULL;
    return manifest_is_id(path_base(real)) && text_equal(path_parent(arena, real), folder)
               ? path_base(real)
               : NULL;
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

const char *shipped_versions_link_to(const struct shipped_versions *versions, const char *id)
{
    struct texts names = folder_list_or_empty(versions->arena, versions->folder);
    LIST_EACH (name, &names) {
        if (*name != '.' &&
            text_equal(id_behind(versions, shipped_versions_path(versions, name)), id))
            return name;
    }
    return NULL;
}

/* The time of this link is when `id` stopped being current. */
static const char *until_path(const struct shipped_versions *versions, const char *id)
{
    return arena_format(versions->arena, "%s/.until-%s", versions->folder, id);
}

static double time_of(const char *link)
{
    struct stat status;
    return lstat(link, &status) < 0
               ? 0
               : (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
}

double shipped_versions_replaced_at(const struct shipped_versions *versions, const char *id)
{
    struct version_list all = shipped_versions_list(versions);
    double own = time_of(until_path(versions, id)),
           switched = time_of(shipped_versions_path(versions, CURRENT)), latest = 0;
    LIST_EACH (version, &all) {
        double time = time_of(until_path(versions, version->id));
        latest = time > latest ? time : latest;
    }
    /* A `current` that is newer than every note was switched by hand, from an unknown version. */
    if (switched > latest)
        return switched;
    return own > 0 ? own : latest;
}

int shipped_versions_check_whole(const struct shipped_versions *versions, const char *id,
                                 struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct bundle bundle;
    struct verdict verdict = { 0 };
    if (bundle_open(arena, shipped_versions_path(versions, id), &bundle, err) < 0 ||
        (!text_equal(bundle.id, id) &&
         error_set(err, "the manifest in '%s' was changed", bundle.root)))
        return error_add_line(err, "Move that version's directory away, and ship it again.");
    if (verify_bundle(arena, &bundle, cores_default_jobs(), &verdict, err) < 0)
        return -1;
    LIST_EXTEND(arena, &verdict.changed, &verdict.missing);
    LIST_EXTEND(arena, &verdict.changed, &verdict.unreadable);
    return verdict.changed.count ? bundle_fail_on_damage(bundle.root, verdict.changed.items[0], err)
                                 : 0;
}

void shipped_versions_recover(const struct shipped_versions *versions)
{
    struct pairs held = retire_list_held(versions->arena, versions->folder, NULL);
    temporary_sweep(versions->folder, NULL);
    temporary_sweep(versions->modules, NULL);
    LIST_EACH (version, &held) {
        if (temporary_is_stale(version->key) &&
            !(shipped_versions_link_to(versions, path_base(version->value)) &&
              retire_is_untouched(version->key) && rename(version->key, version->value) == 0))
            retire_bundle(versions->arena, version->key, version->value);
    }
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
    if (publish_name(link, path, err) == 0)
        return 0;
    unlink(link);
    return -1;
}

/* Returns true if a running command has announced `id` under this name. */
static bool is_announced(const struct shipped_versions *versions, const char *name, const char *id)
{
    auto_arena struct arena *arena = arena_new();
    struct texts links = temporary_list(arena, versions->folder, name);
    LIST_EACH (link, &links) {
        if (text_equal(file_link_target(arena, link), id) && !temporary_is_stale(link))
            return true;
    }
    return false;
}

int shipped_versions_announce(const struct shipped_versions *versions, const char *id,
                              struct error *err)
{
    if (prepare_link(versions, shipped_versions_path(versions, CURRENT), id, err) < 0)
        return -1;
    for (double end = interrupt_clock_seconds() + PATIENCE_SECONDS;
         is_announced(versions, REMOVING, id) && interrupt_clock_seconds() < end;) {
        if (interrupt_sleep(0.02, err) < 0) {
            shipped_versions_withdraw(versions);
            return -1;
        }
    }
    return 0;
}

int shipped_versions_switch(const struct shipped_versions *versions, struct error *err)
{
    const char *current = shipped_versions_path(versions, CURRENT),
               *replaced = shipped_versions_current(versions);
    const char *next = id_behind(versions, temporary_path(versions->arena, current));
    const char *note = replaced ? until_path(versions, replaced) : NULL;
    if (text_equal(replaced, next))
        return file_flush(versions->folder, err);
    if (note &&
        (prepare_link(versions, note, replaced, err) < 0 || place_link(versions, note, err) < 0))
        return -1;
    if (next)
        unlink(until_path(versions, next));
    return place_link(versions, current, err);
}

void shipped_versions_withdraw(const struct shipped_versions *versions)
{
    unlink(temporary_path(versions->arena, shipped_versions_path(versions, CURRENT)));
}

int shipped_versions_note_previous(const struct shipped_versions *versions, const char *id,
                                   const char *before, struct error *err)
{
    const char *path = before_path(versions, id);
    if (prepare_link(versions, path, before, err) < 0)
        return -1;
    return place_link(versions, path, err);
}

/* The announcements are read first, because one may become `current` at any moment. */
static bool is_wanted(const struct shipped_versions *versions, const char *id)
{
    return is_announced(versions, CURRENT, id) ||
           text_equal(shipped_versions_current(versions), id);
}

static int move_unless_wanted(const struct shipped_versions *versions, const char *id,
                              const char *held, struct error *err)
{
    const char *path = shipped_versions_path(versions, id);
    struct stat status;
    if (is_wanted(versions, id))
        return 0;
    if (stat(path, &status) == 0 && geteuid() != 0 && status.st_uid != geteuid())
        return error_set(err, "'%s' belongs to user %u, who alone can prune it", path,
                         status.st_uid);
    if (rename(path, held) < 0)
        return errno == ENOENT ? 1 : error_errno(err, "cannot remove '%s'", path);
    /* Someone who switches `current` by hand announces nothing. */
    if (text_equal(shipped_versions_current(versions), id) && rename(held, path) == 0)
        return 0;
    return file_flush(versions->folder, err) < 0 ? -1 : 1;
}

int shipped_versions_take_away(const struct shipped_versions *versions, const char *id,
                               const char *held, struct error *err)
{
    const char *announcement = shipped_versions_path(versions, REMOVING);
    /* Pruning must work on a full volume too, where nobody can be shipping. */
    if (prepare_link(versions, announcement, id, err) < 0 && err->errnum != ENOSPC &&
        err->errnum != EDQUOT)
        return -1;
    int moved = move_unless_wanted(versions, id, held, err);
    if (moved <= 0)
        unlink(temporary_path(versions->arena, announcement));
    return moved;
}

void shipped_versions_end_removal(const struct shipped_versions *versions, const char *id)
{
    unlink(before_path(versions, id));
    unlink(until_path(versions, id));
    unlink(temporary_path(versions->arena, shipped_versions_path(versions, REMOVING)));
}
