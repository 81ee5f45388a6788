#include "fetch/store.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/temporary.h"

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

const char *store_claim_partial(struct arena *arena, const char *path)
{
    const char *folder = path_parent(arena, path);
    const char *released = arena_format(arena, "%s.part", path_base(path));
    const char *mine = arena_format(arena, "%s.part%s", path, temporary_tag(arena));
    auto_error struct error ignored = { 0 };
    auto_arena struct arena *scratch = arena_new();
    struct list names = { 0 };
    folder_list(scratch, folder, &names, &ignored);
    for (size_t i = 0; i < names.count; i++) {
        const char *tag = text_after(names.items[i], released);
        /* Of two builds that try this rename, one fails and starts from nothing. */
        const char *found =
            tag ? arena_format(scratch, "%s/%s", folder, (char *)names.items[i]) : NULL;
        if (found && (!*tag || temporary_tag_is_stale(tag, found)))
            rename(found, mine);
    }
    return mine;
}

void store_release_partial(const char *path, const char *partial)
{
    auto_free char *released = text_format("%s.part", path);
    if (file_size(partial) <= 0 || rename(partial, released) < 0)
        unlink(partial);
}
