/* This reads a requirement that names a wheel, a source archive, a directory or a repository. */

#include "base/hash.h"
#include "base/url.h"
#include "inputs/project.h"
#include "packaging/git.h"
#include "packaging/marker.h"
#include "packaging/pypi.h"
#include "recipe/recipe_keys.h"

#define MAKE_A_WHEEL "make a wheel of it with 'pip wheel --no-deps', and name that"

/* Returns the value of `key` in a fragment such as "egg=name&sha256=...", or NULL. */
static const char *fragment_value(struct arena *arena, const char *address, const char *key)
{
    const char *fragment = strchr(address, '#');
    struct texts parts = texts_split(arena, fragment ? fragment + 1 : "", "&");
    LIST_EACH (part, &parts) {
        if (text_after(part, key))
            return text_after(part, key);
    }
    return NULL;
}

static int add_repository(struct project *project, const char *place, const char *typed,
                          const struct git_address *address, const struct requirement *named,
                          struct error *err)
{
    struct arena *arena = project->arena;
    const char *last =
        address->subdirectory
            ? path_base(address->subdirectory)
            : url_file_name(arena, arena_format(arena, "file:///%s", path_base(address->url)));
    const char *name =
        named          ? named->project
        : address->egg ? address->egg
                       : arena_slice(arena, last,
                                     strlen(last) - (text_ends(last, ".git") ? strlen(".git") : 0));
    const char *extras = named ? named->extras : strchr(name, '[');
    struct recipe_file file = { pypi_project(arena, name),
                                "0",
                                .git = address->url,
                                .revision = address->revision,
                                .subdirectory = address->subdirectory && *address->subdirectory
                                                    ? address->subdirectory
                                                    : NULL,
                                .extras = texts_split(arena, extras ? extras : "", "[], "),
                                .size_bytes = -1 };
    if (!recipe_is_repository(file.git) || !recipe_is_name(file.name) ||
        (file.revision && !recipe_is_revision(file.revision)) ||
        (file.subdirectory && !path_is_plain(file.subdirectory)))
        return error_at(err, place,
                        "cannot read '%s'; write it as NAME @ git+https://HOST/PATH@REVISION",
                        typed);
    if (!strstr(typed, file.git))
        project_note(project, &project->changed, place,
                     "%s is cloned from %s, with your own logins", file.name, file.git);
    project_add(project, DEPENDENCY_FILE, place,
                (struct requirement){ file.name, "", .specifier = "" })
        ->file = file;
    return 0;
}

/* pip looks in the working directory, but people mostly mean the file's own directory. */
static const char *find_local(struct arena *arena, const char *folder, const char *address)
{
    const char *path = text_after(address, "file://"), *home = text_from_environment("HOME");
    if (!path)
        path = text_after(address, "file:");
    else if (text_after(path, "localhost/"))
        path += strlen("localhost");
    if (path) {
        struct texts parts = texts_split(arena, arena_slice(arena, path, strcspn(path, "#")), "/");
        for (size_t i = 0; i < parts.count; i++)
            parts.items[i] =
                url_file_name(arena, arena_format(arena, "file:///%s", parts.items[i]));
        path = arena_format(arena, "%s%s", *path == '/' ? "/" : "", texts_join(arena, &parts, "/"));
    } else {
        path = home && text_after(address, "~/") ? arena_format(arena, "%s%s", home, address + 1)
                                                 : address;
    }
    const char *beside =
        *path != '/' && *folder ? arena_format(arena, "%s/%s", folder, path) : path;
    return file_exists(beside) || !file_exists(path) ? beside : path;
}

static int add_file(struct project *project, const char *place, struct recipe_file file,
                    const struct requirement *named, struct error *err)
{
    struct arena *arena = project->arena;
    const char *file_name = recipe_file_name(arena, &file);
    bool is_wheel = text_ends(file_name, ".whl");
    if (!requirement_of_file(arena, file_name, &file.name, &file.version)) {
        if (is_wheel || !named)
            return error_at(err, place, "'%s' does not say its name and version; %s", file_name,
                            is_wheel ? "give the wheel its own name back"
                                     : "write it as 'NAME @ URL'");
        file.version = "0";
    }
    if (named && !is_wheel)
        file.name = named->project;
    if (!recipe_is_name(file.name) || !recipe_is_version(file.version))
        return error_at(err, place, "'%s' has an odd name or version; rename it", file_name);
    if (named && *named->extras)
        project_note(project, &project->changed, place, "%s is taken without its extras",
                     file.name);
    file.as = is_wheel ? NULL : "sdist";
    struct requirement requirement = { file.name, "",
                                       .specifier = arena_format(arena, "==%s", file.version) };
    project_add(project, DEPENDENCY_FILE, place, requirement)->file = file;
    return 0;
}

static int read_url(struct project *project, const char *place, const char *address,
                    const struct requirement *named, struct error *err)
{
    struct arena *arena = project->arena;
    const char *url = arena_slice(arena, address, strcspn(address, "#"));
    const char *sha256 = fragment_value(arena, address, "sha256="),
               *egg = fragment_value(arena, address, "egg=");
    if (!recipe_is_public_url(url) || strstr(url, "${"))
        return error_at(err, place, "%s is no plain URL of a file; a password belongs in ~/.netrc",
                        url);
    if (sha256 && !hash_is_hex(sha256))
        return error_at(err, place, "sha256 needs the 64 lower-case digits that sha256sum prints");
    if (!requirement_is_archive(url_file_name(arena, url))) {
        project_note(project, &project->left_out, place,
                     "%s is no wheel or source archive; " MAKE_A_WHEEL, url);
        return 0;
    }
    struct requirement by_egg = { egg ? pypi_project(arena, egg) : NULL, "", .specifier = "" };
    return add_file(project, place,
                    (struct recipe_file){ .url = url, .sha256 = sha256, .size_bytes = -1 },
                    named ? named
                    : egg ? &by_egg
                          : NULL,
                    err);
}

/* `pip freeze` in a conda environment names the directories that conda's packages were built in.
 * Any other is the author's own, and a package of that name on PyPI may be anyone's. */
static int add_missing(struct project *project, const char *place, const char *path,
                       struct requirement named, struct error *err)
{
    named.url = NULL;
    project_add(project, DEPENDENCY_PIP, place, named);
    if (text_matches(path, CONDA_BUILD_PATH)) {
        project_note(project, &project->changed, place,
                     "%s is taken from the index, in any version: conda built it in '%s'",
                     named.project, path);
        return 0;
    }
    project_note(project, &project->warnings, place,
                 "'%s' is not on this machine, and PyPI's %s is not taken in its place", path,
                 named.project);
    return project_read_index(project, "", place,
                              (struct index_line){ .url = "none", .serves = named.project }, err);
}

static int read_location(struct project *project, const char *folder, const char *place,
                         const char *address, const struct requirement *named, struct error *err)
{
    struct arena *arena = project->arena;
    static const char *const other_systems[] = { "hg+*", "svn+*", "bzr+*", NULL };
    struct git_address repository;
    if (git_address_parse(arena, address, &repository))
        return add_repository(project, place, address, &repository, named, err);
    if (text_matches_any(address, other_systems)) {
        project_note(project, &project->left_out, place,
                     "%s: only git's repositories are read; " MAKE_A_WHEEL, address);
        return 0;
    }
    if (strstr(address, "://") && !text_after(address, "file:"))
        return read_url(project, place, address, named, err);

    const char *extras = text_ends(address, "]") && strchr(address, '[') ? strrchr(address, '[')
                         : named                                         ? named->extras
                                                                         : "";
    const char *path =
        find_local(arena, folder,
                   arena_slice(arena, address,
                               strlen(address) - (text_ends(address, "]") ? strlen(extras) : 0)));
    if (named && text_after(address, "file:") && !file_exists(path))
        return add_missing(project, place, path, *named, err);
    if (file_is_folder(path))
        return project_read_package(
            project, place, text_ends(path, "/.") ? path_parent(arena, path) : path, extras, err);
    if (file_size(path) < 0 || !requirement_is_archive(path))
        return error_at(err, place, "'%s' %s", path,
                        file_exists(path) ? "is no wheel or source archive" : "does not exist");
    /* Only its directory is resolved: a link's own name may be the one that says the version. */
    const char *parent = path_parent(arena, path);
    if (file_absolute(arena, *parent ? parent : ".", &parent, err) < 0)
        return -1;
    return add_file(
        project, place,
        (struct recipe_file){ .path = arena_format(arena, "%s/%s", parent, path_base(path)),
                              .size_bytes = -1 },
        named, err);
}

int project_read_address(struct project *project, const char *folder, const char *place,
                         const char *address, const struct requirement *named, struct error *err)
{
    struct arena *arena = project->arena;
    const char *marker = named ? named->marker : NULL, *end = strstr(address, "; ");
    if (end) {
        marker = text_trimmed_copy(arena, end + 1);
        address = text_trim(arena_slice(arena, address, (size_t)(end - address)));
    }
    if (marker_is_foreign(marker, project->platform))
        return 0;
    size_t first = project->dependencies.count;
    if (read_location(project, folder, place, address, named, err) < 0)
        return -1;
    /* A directory brings its requirements, and those are needed only where it is. */
    for (size_t i = first;
         !marker_is_universal(marker, project->platform) && i < project->dependencies.count; i++) {
        struct requirement *line = &project->dependencies.items[i]->requirement;
        if (text_equal(line->project, "python"))
            line->specifier = "";
        line->marker =
            line->marker ? arena_format(arena, "(%s) and (%s)", line->marker, marker) : marker;
    }
    return 0;
}
