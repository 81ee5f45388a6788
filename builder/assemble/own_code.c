#include "assemble/own_code.h"

#include "bundle/bundle.h"
#include "packaging/marker.h"
#include "packaging/pypi.h"
#include "packaging/requirement.h"
#include "packaging/requires_dist.h"
#include "packaging/source_archive.h"

/* Opens the bundle that carries this wheel. */
static int open_carrier(struct arena *arena, const char *wheel, struct bundle *bundle,
                        struct error *err)
{
    const char *root = arena_format(arena, "%s/../../..", path_parent(arena, wheel));
    return bundle_open(arena, root, bundle, err);
}

/* No lock has this wheel's hash, but the manifest of the bundle that carries it does. */
static int check_carried(struct arena *arena, const char *wheel, struct error *err)
{
    struct bundle bundle;
    const char *path = arena_format(arena, CARRIED_FOLDER "/%s", path_base(wheel));
    if (open_carrier(arena, wheel, &bundle, err) < 0)
        return -1;
    const struct bundle_file *file = map_get(&bundle.by_path, path);
    if (file && hash_file_is(wheel, file->sha256))
        return 0;
    return error_set(err,
                     "'%s/%s' differs from the manifest; build again from the project's directory",
                     bundle.root, path);
}

int own_code_open(struct assembly *assembly, struct error *err)
{
    struct arena *arena = assembly->arena;
    LIST_EACH (package, &assembly->lock->packages) {
        struct project_tree *tree = NULL;
        if (!locked_package_is_project(package))
            continue;
        if (locked_package_content(package, assembly->recipe) == CONTENT_WHEEL
                ? check_carried(arena, package->location, err) < 0
                : project_tree_scan(arena, package->location, &tree, err) < 0)
            return -1;
        map_put(arena, &assembly->trees, package->name, tree);
    }
    return 0;
}

static bool is_met(const struct lock *lock, const struct requirement *requirement)
{
    const struct locked_package *found = lock_find(lock, requirement->project);
    return found &&
           (locked_package_is_direct(found) || requirement_allows(requirement, found->version));
}

/* The recipe may overrule a requirement, and another package may stand in for one. */
static bool was_overruled(const struct assembly *assembly, const struct locked_package *project,
                          const char *name)
{
    LIST_EACH (line, &project->requires) {
        struct requirement locked;
        if (requirement_parse(assembly->arena, line, &locked, IGNORE_ERROR) == 0 &&
            text_equal(locked.project, name) && !is_met(assembly->lock, &locked))
            return true;
    }
    return false;
}

static int refuse(const struct assembly *assembly, const char *project, const char *line,
                  const char *name, struct error *err)
{
    const char *recipe = assembly->recipe->argument;
    error_set(err, "%s requires %s, which the lock does not provide.", project, line);
    if (recipe_is_inside_bundle(assembly->recipe))
        return error_add_line(err, "Build the bundle again from its project, or from its recipe.");
    return error_add_line(err,
                          "If that is new, run: tfbundle lock %s\n"
                          "If only the project's build asks for it, run: tfbundle add %s %s",
                          recipe, recipe, name);
}

static int check_package(struct assembly *assembly, const struct package *package,
                         struct error *err)
{
    struct arena *arena = assembly->arena;
    const struct locked_package *project = package->locked;
    const struct stage_entry *entry =
        stage_find(assembly->stage, arena_format(arena, "%s/METADATA", package->dist_info));
    auto_buffer struct buffer metadata = { 0 };
    if (entry && stage_read(assembly->stage, entry, &metadata, err) < 0)
        return -1;
    struct texts lines = requires_dist_list(
        arena, buffer_text(&metadata), &recipe_find_file(assembly->recipe, project->name)->extras);
    LIST_EACH (line, &lines) {
        struct requirement wanted;
        if (requirement_parse(arena, line, &wanted, IGNORE_ERROR) == 0 &&
            marker_holds(wanted.marker, assembly->recipe->platform, assembly->python) &&
            !is_met(assembly->lock, &wanted) && !was_overruled(assembly, project, wanted.project))
            return refuse(assembly, project->name,
                          arena_format(arena, "%s%s", wanted.project, wanted.specifier),
                          wanted.project, err);
    }
    return 0;
}

int own_code_check_requirements(struct assembly *assembly, struct error *err)
{
    LIST_EACH (package, &assembly->packages) {
        const struct locked_package *project = package->locked;
        if (!map_get(&assembly->trees, project->name) || !locked_package_is_project(project))
            continue;
        /* A lock of format 2 lists no requirements, but it has the hash of the code that gave them.
         */
        if (project->sha256 && source_archive_has_hash(project->location, project->sha256))
            continue;
        if (check_package(assembly, package, err) < 0)
            return -1;
    }
    return 0;
}

static void describe_folder(const struct assembly *assembly, const char *name,
                            const struct project_tree *tree, struct json *rows)
{
    auto_arena struct arena *arena = arena_new();
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    struct texts installed = { 0 };
    LIST_EACH (entry, &entries) {
        if (text_equal(entry->owner->name, name))
            LIST_ADD(arena, &installed, entry->path);
    }
    struct json *row = json_add_object(rows, NULL);
    json_add_text(row, "name", name);
    json_add_text(row, "commit", tree->git.commit);
    if (tree->git.commit)
        json_add_bool(row, "changed", project_tree_has_changes(tree));
    json_add_text(row, "source_sha256", project_tree_digest(tree, &installed));
}

static void describe_carried(const struct locked_package *project, struct json *rows)
{
    auto_arena struct arena *arena = arena_new();
    struct bundle bundle;
    if (open_carrier(arena, project->location, &bundle, IGNORE_ERROR) < 0)
        return;
    JSON_EACH (row, json_get(bundle.manifest, "projects")) {
        if (text_equal(json_get_text(row, "name"), project->name))
            json_add_copy(rows, NULL, row);
    }
}

const struct json *own_code_describe(const struct assembly *assembly)
{
    struct json *rows = json_add_array(json_new(assembly->arena), "projects");
    LIST_EACH (package, &assembly->lock->packages) {
        if (!locked_package_is_project(package))
            continue;
        const struct project_tree *tree = map_get(&assembly->trees, package->name);
        if (tree)
            describe_folder(assembly, package->name, tree, rows);
        else
            describe_carried(package, rows);
    }
    return json_first(rows) ? rows : NULL;
}
