/* This reads an index or a page of links, as any of a project's files names it. */
#include "base/url.h"
#include "inputs/address.h"
#include "packaging/marker.h"
#include "recipe/recipe_keys.h"

/* PyTorch's index of CPU builds would leave the stack without the GPU. */
static bool is_for_cpu(const char *url, const char *served)
{
    return (text_ends(url, "/whl/cpu") || strstr(url, "/whl/cpu/")) &&
           (!*served || text_after(served, "torch"));
}

/* PyPI outranks the indexes that are named after it. */
static void add_pypi(struct project *project)
{
    bool has_others = false;
    LIST_EACH (dependency, &project->dependencies)
        has_others |= dependency->kind == DEPENDENCY_INDEX && !dependency->serves;
    project->pypi = has_others ? "last" : "first";
}

static int find_url(struct project *project, const char *folder, const char *place,
                    const char *typed, const char **url, struct error *err)
{
    struct arena *arena = project->arena;
    if (strstr(typed, "://") || strstr(typed, "${")) {
        *url = address_to_store(project, place, typed);
        if (recipe_is_index(*url) && !strstr(*url, "${"))
            return 0;
        return error_at(err, place, "%s is no plain URL; write it out, with any login in ~/.netrc",
                        *url);
    }
    if (*typed != '/' && *folder)
        typed = arena_format(arena, "%s/%s", folder, typed);
    if (!file_exists(typed))
        return 0;
    if (file_absolute(arena, typed, url, err) < 0)
        return -1;
    *url = url_of_path(arena, *url);
    return 0;
}

int project_read_index(struct project *project, const char *folder, const char *place,
                       struct index_line line, struct error *err)
{
    struct requirement served = { "", "", .specifier = "" };
    bool is_links = text_equal(line.role, "links"), is_default = text_equal(line.role, "default");
    const char *url = NULL;
    if (line.serves && requirement_parse(project->arena, line.serves, &served, err) < 0)
        return error_locate(err, place);
    if (marker_is_foreign(served.marker, project->platform))
        return 0;
    if (!is_links && (text_equal(line.url, "pypi") || text_equal(line.url, "none")))
        url = line.url;
    else if (!is_links && project->reader->is_pypi(project->reader->context, line.url))
        url = "pypi";
    else if (find_url(project, folder, place, line.url, &url, err) < 0)
        return -1;
    if (!url && !is_links)
        return error_at(err, place, "the index '%s' does not exist; correct or remove it",
                        line.url);
    if (!url || is_for_cpu(url, served.project)) {
        project_note(project, &project->left_out, place, "%s: %s", url ? url : line.url,
                     url ? "its builds use no GPU" : "it does not exist");
        return 0;
    }
    if (text_equal(url, "pypi") && !line.serves) {
        if (!is_default)
            add_pypi(project);
        return 0;
    }
    /* Neither a package that is only required nor the framework's builds can replace PyPI. */
    if (is_default && !project->pypi && !project->is_weak && !strstr(url, "/whl/")) {
        project->pypi = "never";
        project->default_index = url;
        project_note(project, &project->reasons, place, "%s takes PyPI's place", url);
    }
    if (!is_links && !line.serves && !project->index_strategy)
        project->index_strategy = line.strategy;
    project_add(project, is_links ? DEPENDENCY_LINKS : DEPENDENCY_INDEX, place,
                (struct requirement){ "", "", "", .marker = served.marker, .url = url })
        ->serves = line.serves ? served.project : NULL;
    return 0;
}
