/* This reads the URL after --index-url, --extra-index-url or --find-links. */
#include "base/url.h"
#include "inputs/address.h"
#include "recipe/recipe_keys.h"

int project_read_index(struct project *project, enum dependency_kind kind, const char *folder,
                       const char *place, const char *value, struct error *err)
{
    static const char *const mirrors[] = { "*pypi*/simple", "*pypi*/simple/", "*/+simple/", NULL };
    static const char *const cpu_builds[] = { "*/whl/cpu", "*/whl/cpu/*", NULL };
    struct arena *arena = project->arena;
    const char *url = url_without_typed_secrets(arena, value), *path = NULL;
    if (!strstr(value, "://")) {
        if (file_absolute(arena,
                          *value == '/' || !*folder ? value
                                                    : arena_format(arena, "%s/%s", folder, value),
                          &path, err) < 0)
            return -1;
        url = url_of_path(arena, path);
    }
    const char *reason =
        path && !file_exists(path)          ? "it does not exist"
        : text_matches_any(url, cpu_builds) ? "its builds use no GPU"
        : kind == DEPENDENCY_INDEX && text_matches_any(url, mirrors) && url == value
            ? "PyPI's packages come from this site's index, which 'tfbundle sources' shows"
        : !recipe_is_index(url) || strstr(url, "${") ? "it is no plain URL"
                                                     : NULL;
    if (reason) {
        project_note(project, &project->left_out, place, "%s: %s", path ? value : url, reason);
        return 0;
    }
    if (!path)
        url = address_to_store(project, place, value);
    project_add(project, kind, place, (struct requirement){ "", "", "", .url = url });
    return 0;
}
