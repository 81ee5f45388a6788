/* This freezes what is installed in a venv, an overlay or a conda environment. Nothing in it is
 * run. */
#include "common/versions.h"
#include "inputs/project.h"
#include "packaging/pypi.h"

enum {
    METADATA_LIMIT_BYTES = 16 << 20
};

bool project_is_installed(const char *folder)
{
    auto_free char *settings = text_format("%s/pyvenv.cfg", folder),
                   *records = text_format("%s/conda-meta", folder),
                   *manifest = text_format("%s/share/tfbundle/manifest.json", folder);
    return file_exists(settings) || file_is_folder(records) || file_exists(manifest);
}

static const char *read_in(struct arena *arena, const char *folder, const char *name)
{
    return file_read_or_empty(arena, arena_format(arena, "%s/%s", folder, name),
                              METADATA_LIMIT_BYTES);
}

/* pip records where a package came from, unless that was an index. */
static const char *line_of(struct arena *arena, const char *record, const char *name,
                           const char *version)
{
    struct json *origin = NULL;
    json_parse(arena, "", bytes_of_text(read_in(arena, record, "direct_url.json")), &origin,
               IGNORE_ERROR);
    const char *url = json_get_text(origin, "url"),
               *commit = json_get_text(json_get(origin, "vcs_info"), "commit_id"),
               *inside = json_get_text(origin, "subdirectory");
    if (url && commit)
        return arena_format(arena, "%s @ git+%s@%s%s%s", name, url, commit,
                            inside ? "#subdirectory=" : "", inside ? inside : "");
    /* conda's own packages name the directory that they were built in. */
    if (url && !text_matches(url, CONDA_BUILD_PATH))
        return arena_format(arena, "%s @ %s", name, url);
    return arena_format(arena, "%s==%s", name, version);
}

static int read_site_packages(struct project *project, const char *site, struct error *err)
{
    struct arena *arena = project->arena;
    struct texts names = folder_list_or_empty(arena, site);
    LIST_EACH (entry, &names) {
        const char *record = arena_format(arena, "%s/%s", site, entry),
                   *installer = read_in(arena, record, "INSTALLER");
        if (text_ends(entry, ".egg-link")) {
            const char *target = read_in(arena, site, entry);
            if (project_read_package(project, record,
                                     arena_slice(arena, target, strcspn(target, "\r\n")), "",
                                     err) < 0)
                return -1;
        }
        const char *metadata = text_ends(entry, ".dist-info") ? read_in(arena, record, "METADATA")
                               : *read_in(arena, record, "installed-files.txt")
                                   ? read_in(arena, record, "PKG-INFO")
                                   : "";
        const char *name = pypi_header(arena, metadata, "Name"),
                   *version = pypi_header(arena, metadata, "Version");
        if (name && version && !text_after(installer, "conda") &&
            !file_exists(arena_format(arena, "%s/tfbundle-stub", record)) &&
            project_read_pip_line(project, "", entry, line_of(arena, record, name, version), err) <
                0)
            return -1;
    }
    return 0;
}

/* Each record is named NAME-VERSION-BUILD.json. */
static int read_conda_records(struct project *project, const char *folder, struct error *err)
{
    struct texts names =
        folder_list_or_empty(project->arena, arena_format(project->arena, "%s/conda-meta", folder));
    LIST_EACH (name, &names) {
        if (text_ends(name, ".json") &&
            project_read_conda_address(project, arena_format(project->arena, "conda-meta/%s", name),
                                       name, err) < 0)
            return -1;
    }
    return 0;
}

/* Not every conda package marks its Python project as conda's. */
static void drop_duplicates(struct project *project, size_t first_conda, size_t first_pip)
{
    struct dependencies kept = { 0 };
    for (size_t i = 0; i < project->dependencies.count; i++) {
        struct dependency *dependency = project->dependencies.items[i];
        bool is_duplicate = false;
        for (size_t j = first_pip;
             i >= first_conda && i < first_pip && j < project->dependencies.count; j++)
            is_duplicate |=
                text_equal(project->dependencies.items[j]->requirement.project,
                           pypi_project(project->arena, dependency->requirement.project));
        if (!is_duplicate)
            LIST_ADD(project->arena, &kept, dependency);
    }
    project->dependencies = kept;
}

int project_read_installed(struct project *project, const char *folder, struct error *err)
{
    struct arena *arena = project->arena;
    const char *home = text_after(read_in(arena, folder, "pyvenv.cfg"), "home = ");
    struct texts names = folder_list_or_empty(arena, arena_format(arena, "%s/lib", folder));
    if (file_exists(arena_format(arena, "%s/share/tfbundle/manifest.json", folder))) {
        project->bundle = folder;
        return 0;
    }
    if (home && file_exists(arena_format(arena, "%s/bin/tfbundle-run", folder)))
        project->bundle = path_parent(arena, arena_slice(arena, home, strcspn(home, "\n")));
    size_t first_conda = project->dependencies.count;
    if (read_conda_records(project, folder, err) < 0)
        return -1;
    size_t first_pip = project->dependencies.count;
    LIST_EACH (name, &names) {
        const char *library = arena_format(arena, "%s/lib/%s", folder, name),
                   *site = arena_format(arena, "%s/site-packages", library);
        /* conda links python3.1 to python3.10. */
        if (!text_matches(name, "python[23].*") || file_link_target(arena, library) ||
            !file_is_folder(site))
            continue;
        const char *release = name + strlen("python");
        project_add(project, DEPENDENCY_PIP, library,
                    (struct requirement){ "python", "",
                                          .specifier = arena_format(arena, "==%d.%d.*",
                                                                    version_part(release, 0),
                                                                    version_part(release, 1)) });
        if (read_site_packages(project, site, err) < 0)
            return -1;
    }
    drop_duplicates(project, first_conda, first_pip);
    if (strstr(read_in(arena, folder, "pyvenv.cfg"), "site-packages = true") && !project->bundle)
        project_note(project, &project->warnings, folder,
                     "it also sees the packages of the Python that it was made from, and those are "
                     "not frozen");
    return project->dependencies.count > first_conda
               ? 0
               : error_set(err, "'%s' holds no Python and no conda package", folder);
}
