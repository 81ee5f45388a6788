#include "assemble/steps.h"

static int add_copy(struct assembly *assembly, struct package *package, const struct member *member,
                    const char *path, struct stage_entry **entry, struct error *err)
{
    const struct stage_entry *original = map_get(&package->members, member->link);
    if (!original)
        return error_set(err, "'%s' is a hard link to '%s', which is not installed; take that too",
                         member->name, member->link);
    if (original->link)
        return stage_add_link(assembly->stage, &package->owner, path, original->link, entry, err);
    auto_close int fd = stage_open(assembly->stage, original, err);
    if (fd < 0)
        return -1;
    return stage_add(assembly->stage, &package->owner, path, original->executable,
                     stream_of_fd(&fd), entry, err);
}

/* Where a link and its target are placed apart, the target is worked out afresh. */
static int add_link(struct assembly *assembly, struct package *package, const struct member *member,
                    const char *path, const char *placed_target, struct stage_entry **entry,
                    struct error *err)
{
    struct arena *arena = assembly->arena;
    bool apart =
        placed_target && *placed_target &&
        !text_equal(placed_target, path_fold(arena, path_parent(arena, path), member->link));
    const char *target = apart ? path_from_link(arena, path, placed_target) : member->link;
    return stage_add_link(assembly->stage, &package->owner, path, target, entry, err);
}

int package_add_member(struct assembly *assembly, struct package *package,
                       const struct member *member, package_placer *place, void *context,
                       struct error *err)
{
    struct arena *arena = assembly->arena;
    /* Packaged bytecode is tied to file times and to the path it was built under. */
    const char *path =
        text_matches(member->name, "*__pycache__/*.pyc") ? NULL : place(context, member->name);
    if (!path)
        return 0;
    struct stage_entry *entry = NULL;
    int result = 0;
    if (member->type == MEMBER_SYMLINK) {
        const char *target = path_fold(arena, path_parent(arena, member->name), member->link);
        result = add_link(assembly, package, member, path,
                          target && *target ? place(context, target) : NULL, &entry, err);
    } else if (member->type == MEMBER_HARDLINK) {
        result = add_copy(assembly, package, member, path, &entry, err);
    } else {
        result = stage_add(assembly->stage, &package->owner, path, member->mode & 0111,
                           member->content, &entry, err);
    }
    /* Without an execute bit, setgid only says that the file lay in a group's directory. */
    if (result == 0 && entry && !entry->link &&
        (member->mode & S_ISUID || (member->mode & S_ISGID && member->mode & S_IXGRP)))
        return error_set(err,
                         "'%s' is setuid or setgid, which a bundle cannot be; add \"%s\" to the "
                         "recipe's \"exclude\"",
                         member->name, path);
    if (result == 0 && !entry) {
        package->left_out.file_count++;
        package->left_out.size_bytes += member->type == MEMBER_FILE ? member->size_bytes : 0;
    } else if (result == 0) {
        LIST_ADD(arena, &package->entries, entry);
        map_put(arena, &package->members, arena_copy(arena, member->name), entry);
    }
    return result;
}

int package_add_text(struct assembly *assembly, struct package *package, const char *path,
                     bool executable, const char *text, struct error *err)
{
    struct stage_entry *entry = NULL;
    if (stage_add_bytes(assembly->stage, &package->owner, path, executable,
                        (struct bytes){ text, strlen(text) }, &entry, err) < 0)
        return -1;
    if (entry)
        LIST_ADD(assembly->arena, &package->entries, entry);
    return 0;
}

int package_offer_link(struct assembly *assembly, const struct stage_owner *owner, const char *link,
                       const char *path, struct error *err)
{
    if (stage_has(assembly->stage, link))
        return 0;
    return stage_add_link(assembly->stage, owner, link, path_from_link(assembly->arena, link, path),
                          NULL, err);
}

bool package_is_license(const char *path)
{
    static const char *const names[] = { "LICEN[CS]E*",       "[Ll]icen[cs]e",
                                         "[Ll]icen[cs]e.txt", "COPYING*",
                                         "NOTICE*",           "*EULA*",
                                         "*_SLA_*",           NULL };
    return text_matches_any(path_base(path), names);
}

const char *package_license_path(struct arena *arena, const struct package *package,
                                 const char *name)
{
    return arena_format(arena, "share/tfbundle/licenses/%s/%s", package->owner.name, name);
}
