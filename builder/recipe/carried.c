#include "recipe/carried.h"

enum {
    EDITED_LIMIT_BYTES = 16 << 20
};

const char *carried_file(struct arena *arena, const char *root, const char *file_name)
{
    const char *path = arena_format(arena, "%s/" CARRIED_FOLDER "/%s", root, file_name);
    return file_size(path) >= 0 ? path : NULL;
}

const char *carried_wheel_name(struct arena *arena, const char *project)
{
    return arena_format(arena, "%s.whl", project);
}

const char *carried_archive_name(struct arena *arena, const char *project)
{
    return arena_format(arena, "%s-source.tar", project);
}

const char *carried_edited_folder(struct arena *arena, const char *root, const char *project)
{
    const char *start = arena_format(arena, "project %s ", project),
               *path = arena_format(arena, "%s/" EDITED_PATH, root);
    struct texts lines =
        texts_split(arena, file_read_or_empty(arena, path, EDITED_LIMIT_BYTES), "\n");
    LIST_EACH (line, &lines) {
        if (text_after(line, start))
            return text_after(line, start);
    }
    return NULL;
}

const char *carried_project(struct arena *arena, const char *root, const char *project)
{
    const char *folder = carried_edited_folder(arena, root, project),
               *wheel = carried_file(arena, root, carried_wheel_name(arena, project));
    if (folder && folder_list_or_empty(arena, folder).count)
        return folder;
    return wheel ? wheel : carried_file(arena, root, carried_archive_name(arena, project));
}
