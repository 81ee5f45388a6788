#include "bundle/destination.h"

#include "bundle/manifest.h"
#include "common/paths.h"

int destination_check_unshipped(const char *path, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    const char *folder = NULL;
    if (file_absolute(arena, path, &folder, err) < 0)
        return -1;
    for (; *path_base(folder); folder = path_parent(arena, folder)) {
        if (manifest_is_id(path_base(folder)) && manifest_is_bundle(folder) &&
            file_exists(arena_format(arena, "%s/current", path_parent(arena, folder))))
            return error_set(err,
                             "'%s' is part of the shipped version '%s', which never changes; write "
                             "elsewhere, and publish a new version with 'tfbundle ship'",
                             path, folder);
    }
    return 0;
}

int destination_check_path(const char *path, struct error *err)
{
    const char *problem = NULL;
    if (strchr(path, ':') || !text_is_printable(path))
        problem = "holds a colon or a control character, so it cannot go on PATH";
    else if (path_has_loader_word(path))
        problem = PATH_HAS_LOADER_WORD;
    if (problem)
        return error_set(err, "'%s' %s; choose another directory", path, problem);
    if (strchr(path, ';'))
        log_warning("'%s' " PATH_HAS_SEMICOLON, path);
    return 0;
}
