#include "store/store.h"

#include "base/checksum.h"
#include "base/modes.h"
#include "base/publish.h"
#include "base/temporary.h"
#include "base/volume.h"

enum {
    DERIVED_LIMIT_BYTES = 256 << 20
};

int store_locate(struct arena *arena, const char *option, const char **store, struct error *err)
{
    const char *path = option ? option : text_from_environment("TFBUNDLE_CACHE");
    const char *xdg = text_from_environment("XDG_CACHE_HOME"),
               *home = text_from_environment("HOME");
    if (!path && xdg)
        path = arena_format(arena, "%s/tfbundle", xdg);
    if (!path && home)
        path = arena_format(arena, "%s/.cache/tfbundle", home);
    if (!path)
        return error_set(err, "HOME is not set, so downloads have no place; pass --cache DIR");
    if (file_absolute(arena, path, store, err) < 0)
        return error_add_line(err, "Choose another store with --cache DIR.");
    return 0;
}

const char *store_download_path(struct arena *arena, const char *store, const char *sha256)
{
    return arena_format(arena, "%s/downloads/%s", store, sha256);
}

int store_create(const char *store, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    if (folder_create(store, err) < 0)
        return -1;
    if (folder_list_or_empty(arena, store).count == 0)
        mkdir(arena_format(arena, "%s/" STORE_MARK, store), modes_for_new(store, 0777));
    return 0;
}

int store_create_part(const char *store, const char *part, struct error *err)
{
    auto_free char *path = text_format("%s/%s", store, part);
    return store_create(store, err) < 0 ||
                   modes_create_shared_folder(path, modes_for_new(path, 0777), err) < 0
               ? -1
               : 0;
}

int store_open_solver_folder(struct arena *arena, const char *store, const char *scratch,
                             const char **folder, struct error *err)
{
    struct stat status, mine;
    *folder = arena_format(arena, "%s/solver/" STORE_SOLVER_USER "%u", store, geteuid());
    if (store_create_part(store, "solver", err) < 0)
        return -1;
    if ((mkdir(*folder, 0700) < 0 && errno != EEXIST) || lstat(*folder, &status) < 0 ||
        stat(scratch, &mine) < 0)
        return error_errno(err, "cannot create '%s'", *folder);
    /* Programs are run from it, so it must not be another member's making. NFS may map our id to
     * another. */
    if (!S_ISDIR(status.st_mode) || status.st_uid != mine.st_uid)
        return error_set(err, "'%s' does not belong to you; remove it", *folder);
    return 0;
}

const char *store_claim_partial(struct arena *arena, const char *released)
{
    const char *folder = path_parent(arena, released);
    const char *mine = arena_format(arena, "%s%s", released, temporary_tag(arena));
    auto_arena struct arena *scratch = arena_new();
    struct texts names = folder_list_or_empty(scratch, folder);
    LIST_EACH (name, &names) {
        const char *tag = text_after(name, path_base(released));
        const char *found = tag ? arena_format(scratch, "%s/%s", folder, name) : NULL;
        struct stat status;
        /* Of two builds that try this rename, one fails and starts from nothing. */
        if (found && (!*tag || (temporary_is_tag(tag) && temporary_tag_is_stale(tag, found))) &&
            lstat(found, &status) == 0 && status.st_uid == geteuid())
            rename(found, mine);
    }
    return mine;
}

void store_release_partial(const char *released, const char *partial)
{
    if (file_size(partial) <= 0 || rename(partial, released) < 0)
        unlink(partial);
}

void store_note_use(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
}

int store_write_derived(const char *path, struct bytes content, struct error *err)
{
    auto_buffer struct buffer sealed = { 0 };
    buffer_add(&sealed, content.data, content.size);
    buffer_add_number(&sealed, ~checksum_bytes(content), sizeof(uint64_t));
    return publish_with_mode(path, (struct bytes){ sealed.data, sealed.size },
                             modes_for_new(path, 0644), err);
}

static bool read_sealed(const char *path, bool only_own, struct buffer *content)
{
    auto_close int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    uint64_t seal = 0;
    if (fd < 0 || fstat(fd, &status) < 0 || (only_own && status.st_uid != geteuid()) ||
        status.st_size < (off_t)sizeof(seal) || status.st_size > DERIVED_LIMIT_BYTES)
        return false;
    size_t size = (size_t)status.st_size;
    if (stream_fill(stream_of_fd(&fd), buffer_reserve(content, size), size, IGNORE_ERROR) !=
        status.st_size)
        return false;
    content->size = size - sizeof(seal);
    memcpy(&seal, content->data + content->size, sizeof(seal));
    content->data[content->size] = '\0';
    return ~seal == checksum_bytes((struct bytes){ content->data, content->size });
}

bool store_read_derived(const char *path, struct buffer *content)
{
    if (!read_sealed(path, true, content))
        return false;
    store_note_use(path);
    return true;
}

bool store_is_derived(const char *path)
{
    auto_buffer struct buffer content = { 0 };
    return read_sealed(path, false, &content);
}

const char *store_near(struct arena *arena, const char *store, const char *folder)
{
    const char *existing = volume_existing_part(arena, store);
    struct stat ours, theirs;
    if (stat(existing, &ours) == 0 && stat(folder, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
        access(existing, W_OK) == 0)
        return store;
    return arena_format(arena, "%s/.tfbundle-store", folder);
}
