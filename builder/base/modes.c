#include "base/modes.h"

#include <sys/xattr.h>

#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"

enum {
    ACL_LIMIT_BYTES = 4096
};

static mode_t users_umask = 022;

void modes_init(void)
{
    users_umask = umask(0);
    umask(users_umask & S_IWOTH);
}

void modes_restore_umask(void)
{
    umask(users_umask);
}

/* Returns the bits that the kernel would let through in this directory for any other program. */
static mode_t allowed_in(const char *folder)
{
    /* After a header, each entry of an ACL has a tag, permissions and an id. */
    enum {
        OWNER = 1,
        GROUP = 4,
        MASK = 0x10,
        OTHERS = 0x20,
        HEADER_BYTES = 4,
        ENTRY_BYTES = 8
    };
    unsigned char acl[ACL_LIMIT_BYTES];
    ssize_t size = getxattr(*folder ? folder : ".", DEFAULT_ACL, acl, sizeof(acl));
    mode_t permissions[OTHERS + 1] = { 0 };
    if (size <= HEADER_BYTES)
        return ~users_umask;
    /* The mask comes after the group's own entry, and takes its place in the mode. */
    for (ssize_t at = HEADER_BYTES; at + ENTRY_BYTES <= size && acl[at] <= OTHERS;
         at += ENTRY_BYTES)
        permissions[acl[at] == MASK ? GROUP : acl[at]] = acl[at + 2];
    return permissions[OWNER] << 6 | permissions[GROUP] << 3 | permissions[OTHERS];
}

mode_t modes_for_new(const char *path, mode_t widest)
{
    auto_arena struct arena *arena = arena_new();
    return widest & allowed_in(path_parent(arena, path));
}

int modes_take_over(const char *fresh, const char *replaced, mode_t widest, struct error *err)
{
    struct stat new, old;
    if (stat(fresh, &new) < 0)
        return error_errno(err, "cannot examine '%s'", fresh);
    mode_t mode = modes_for_new(replaced, widest) | (new.st_mode &S_ISGID);
    if (stat(replaced, &old) == 0) {
        char acl[ACL_LIMIT_BYTES];
        ssize_t size = getxattr(replaced, ACCESS_ACL, acl, sizeof(acl));
        bool same_group = new.st_gid == old.st_gid || chown(fresh, (uid_t)-1, old.st_gid) == 0;
        bool same_acl = size <= 0 || setxattr(fresh, ACCESS_ACL, acl, (size_t)size, 0) == 0;
        mode = old.st_mode & (S_ISDIR(old.st_mode) ? 03777 : 0777);
        /* Bits that were meant for one group must not go to another. */
        if (!same_group || !same_acl)
            mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    }
    /* A volume with fixed modes refuses this, and has nothing to keep. */
    if (mode != (new.st_mode & 07777) && chmod(fresh, mode) < 0 && errno != EPERM &&
        errno != EOPNOTSUPP)
        return error_errno(err, "cannot set the mode of '%s'", replaced);
    return 0;
}

/* The mode is given at creation, because chmod would undo setgid bits and ACLs. */
int modes_create_shared_folder(const char *path, mode_t mode, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    const char *parent = path_parent(arena, path);
    struct stat above;
    if (file_is_folder(path))
        return 0;
    if (stat(parent, &above) == 0 && above.st_mode & S_IWGRP)
        mode |= above.st_mode & (S_IRWXG | S_ISVTX);
    if (mkdir(path, mode) == 0)
        return file_flush(parent, err) < 0 ? -1 : 1;
    return errno == EEXIST && file_is_folder(path)
               ? 0
               : error_errno(err, "cannot create the directory '%s'", path);
}
