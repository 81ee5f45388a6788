#include "bundle/overlay.h"

#include "base/embedded.h"
#include "base/publish.h"
#include "base/temporary.h"
#include "base/volume.h"
#include "bundle/destination.h"
#include "bundle/manifest.h"
#include "bundle/overlay_renew.h"
#include "bundle/overlay_stubs.h"
#include "bundle/packed.h"
#include "bundle/workspace.h"
#include "common/overlay.h"
#include "packaging/pypi.h"
#include "packaging/requirement.h"

enum {
    SETTINGS_LIMIT_BYTES = 1 << 16
};

struct writing {
    struct overlay *overlay;
    const struct json *manifest;
    const char *site_packages, *bundle_as_seen;
    struct stage *stage;
    struct stage_owner owner;
};

bool overlay_is_one(const char *folder)
{
    auto_free char *settings = text_format("%s/pyvenv.cfg", folder),
                   *run = text_format("%s/bin/tfbundle-run", folder);
    return file_exists(settings) && file_exists(run);
}

static int add_text(struct writing *writing, const char *path, const char *text, struct error *err)
{
    return stage_add_bytes(writing->stage, &writing->owner, path, false,
                           (struct bytes){ text, strlen(text) }, NULL, err);
}

static int link_to_bundle(struct writing *writing, const char *path, struct error *err)
{
    auto_free char *real = text_format("%s/%s", writing->overlay->files, path),
                   *target = text_format("%s/%s", writing->bundle_as_seen, path);
    return file_exists(real)
               ? stage_add_link(writing->stage, &writing->owner, path, target, NULL, err)
               : 0;
}

/* These are the overlay's own, and not links, so that they can say so when the bundle is gone. PATH
 * would pass over a broken link, and find the host's python. */
static const struct pair own_commands[] = {
    { "bin/python", "runtime/launcher" },           { "bin/tfbundle-run", "runtime/tfbundle-run" },
    { "bin/activate", "shell/activate.sh" },        { "bin/activate.csh", "shell/activate.csh" },
    { "bin/activate.fish", "shell/activate.fish" },
};

/* A command that finds Python from its own place is copied, so that it finds the overlay's. */
static int add_command(struct writing *writing, const char *path, struct error *err)
{
    struct arena *arena = writing->overlay->arena;
    const char *source = arena_format(arena, "%s/%s", writing->overlay->files, path);
    for (const struct pair *own = own_commands; own < own_commands + COUNT_OF(own_commands);
         own++) {
        if (text_equal(path, own->key))
            return stage_add_bytes(writing->stage, &writing->owner, path,
                                   text_after(own->value, "runtime/"), embedded_find(own->value),
                                   NULL, err);
    }
    if (text_equal(file_link_target(arena, source), "python"))
        return stage_add_link(writing->stage, &writing->owner, path, "python", NULL, err);
    if (!overlay_is_python_command(source))
        return link_to_bundle(writing, path, err);
    auto_close int fd = open(source, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot read '%s'", source);
    return stage_add(writing->stage, &writing->owner, path, true, stream_of_fd(&fd), NULL, err);
}

static bool is_protected(const char *project)
{
    bool found = text_equal(project, "numpy") || text_equal(project, "cuda-toolkit") ||
                 nvidia_component_of(project, true);
    for (const struct framework *row = frameworks; row->name; row++)
        found |= text_matches_any(project, row->pypi) || text_matches_any(project, row->compiled) ||
                 text_matches_any(project, row->companions);
    return found;
}

/* Each of these names would install the framework's module over the bundle's. */
static void forbid(struct overlay *overlay, const char *const *names, const struct texts *projects)
{
    for (; *names; names++) {
        if (!texts_have(projects, *names))
            LIST_ADD(overlay->arena, &overlay->protected,
                     arena_format(overlay->arena, "%s<0", *names));
    }
}

static int list_protected(struct writing *writing, struct error *err)
{
    struct arena *arena = writing->overlay->arena;
    struct texts *lines = &writing->overlay->protected, projects = { 0 };
    JSON_EACH (package, json_get(writing->manifest, "packages")) {
        const char *name = json_get_text(package, "name"),
                   *version = json_get_text(package, "version");
        const char *project = name && version ? framework_pypi_name(pypi_project(arena, name)) : "";
        const char *kind = json_get_text(package, "kind");
        if (!is_protected(project) || text_equal(kind, package_kinds[KIND_ENGINE].name))
            continue;
        /* conda-forge's PyTorch 1.9.1 calls itself 1.9.1.post3. */
        bool has_suffix =
            text_equal(kind, package_kinds[KIND_CONDA].name) && framework_named(project);
        LIST_ADD(arena, lines,
                 arena_format(arena, "%s==%s%s", project, version, has_suffix ? ".*" : ""));
        LIST_ADD(arena, &projects, project);
    }
    for (const struct framework *row = frameworks; row->name; row++) {
        if (!texts_have(&projects, row->name) && !texts_have(&projects, row->pypi[0]))
            continue;
        forbid(writing->overlay, row->pypi, &projects);
        forbid(writing->overlay, row->aliases, &projects);
        forbid(writing->overlay, (const char *[]){ row->nightly, NULL }, &projects);
    }
    struct recipe *recipe = NULL;
    if (recipe_load(arena,
                    arena_format(arena, "%s/share/tfbundle/recipe.json", writing->overlay->bundle),
                    &recipe, err) < 0)
        return -1;
    /* Upper limits are what keeps an old framework working, and gast's is written as a version.
     * Other exact versions are left free: a recipe made from `pip freeze` has nothing else. */
    LIST_EACH (line, &recipe->pip) {
        struct requirement limit;
        if (requirement_parse(arena, line, &limit, IGNORE_ERROR) == 0 && !limit.marker &&
            !texts_have(&projects, limit.project) &&
            (strchr(limit.specifier, '<') || text_equal(limit.project, "gast")))
            LIST_ADD(arena, lines, arena_format(arena, "%s%s", limit.project, limit.specifier));
    }
    return 0;
}

static const char *settings_text(struct arena *arena, const char *bundle,
                                 const struct json *manifest)
{
    return arena_format(arena, "home = %s/bin\ninclude-system-site-packages = true\nversion = %s\n",
                        bundle, json_get_text(manifest, "python"));
}

static const char *protected_text(const struct overlay *overlay)
{
    return arena_format(
        overlay->arena,
        "# pip keeps these in this overlay. Delete a line to allow another version.\n%s\n",
        texts_join(overlay->arena, &overlay->protected, "\n"));
}

static int add_record(struct writing *writing, struct error *err)
{
    auto_buffer struct buffer record = { 0 };
    if (stage_seal(writing->stage, 1, err) < 0)
        return -1;
    struct stage_entries entries = stage_entries(writing->stage, writing->overlay->arena);
    LIST_EACH (entry, &entries) {
        if (!entry->link)
            buffer_format(&record, "%s  %s\n", entry->digest.hex, entry->path);
    }
    if (add_text(writing, OVERLAY_RECORD, buffer_text(&record), err) < 0)
        return -1;
    return stage_settle(writing->stage, err);
}

static int lay_out(struct writing *writing, const char *root, struct error *err)
{
    struct overlay *overlay = writing->overlay;
    struct arena *arena = overlay->arena;
    if (stage_create(arena, root, NULL, &writing->stage, err) < 0 ||
        list_protected(writing, err) < 0)
        return -1;
    JSON_EACH (file, json_get(writing->manifest, "files")) {
        const char *path = json_get_text(file, "path");
        if (path && text_after(path, "bin/") && add_command(writing, path, err) < 0)
            return -1;
    }
    struct texts modules = framework_modules(arena);
    const struct pair facts[] = { { "FRAMEWORK_MODULES", texts_join(arena, &modules, " ") },
                                  EMBEDDED_TEXT(OVERLAY_LOCK),
                                  EMBEDDED_TEXT(OVERLAY_BUNDLES_LOCK),
                                  EMBEDDED_TEXT(STUB_MARK),
                                  { 0 } };
    const struct pair texts[] = {
        { "pyvenv.cfg", settings_text(arena, writing->bundle_as_seen, writing->manifest) },
        { ".gitignore", "*\n" },
        { "protected.txt", protected_text(overlay) },
        { arena_format(arena, "%s/_tfbundle_overlay.pth", writing->site_packages),
          "import _tfbundle_overlay\n" },
        { arena_format(arena, "%s/_tfbundle_overlay.py", writing->site_packages),
          embedded_fill(arena, "python/_tfbundle_overlay.py", facts) },
        { arena_format(arena, "%s/_tfbundle_finder.py", writing->site_packages),
          embedded_find("python/_tfbundle_finder.py").data },
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (add_text(writing, texts[i].key, texts[i].value, err) < 0)
            return -1;
    }
    if (link_to_bundle(writing, "lib64", err) < 0 || link_to_bundle(writing, "nvvm", err) < 0)
        return -1;
    return add_record(writing, err);
}

static int check_destination(struct writing *writing, struct error *err)
{
    struct overlay *overlay = writing->overlay;
    struct arena *arena = overlay->arena;
    const char *destination = overlay->destination;
    struct texts names = { 0 };
    if (destination_check_path(destination, err) < 0)
        return -1;
    if (!text_is_printable(overlay->bundle))
        return error_set(err, "the bundle's path holds a control character; move the bundle");
    if (path_is_within(destination, overlay->bundle))
        return error_set(
            err, "'%s' lies inside the bundle, which must not change; choose another directory",
            destination);
    /* The order matters, because another command may make the overlay at any moment. */
    bool is_free = !file_exists(destination) ||
                   (file_is_folder(destination) &&
                    folder_list(arena, destination, &names, err) == 0 && names.count == 0);
    overlay->existed = overlay_is_one(destination);
    if (overlay->existed &&
        !file_is_folder(arena_format(arena, "%s/%s", destination, writing->site_packages)))
        return error_set(err,
                         "the packages in '%s' are for another Python than this bundle's %s; "
                         "choose another directory",
                         destination, json_get_text(writing->manifest, "python"));
    if (overlay->existed || is_free)
        return 0;
    return error_set(err, "'%s' exists and is not an overlay; choose another directory",
                     destination);
}

static int begin(struct overlay *overlay, struct writing *writing, struct error *err)
{
    struct manifest_file manifest;
    if (manifest_read(overlay->arena, overlay->bundle, &manifest, err) < 0 ||
        platform_require_host(manifest.platform, overlay->bundle, err) < 0)
        return -1;
    const char *python = json_get_text(manifest.document, "python");
    if (!python)
        return error_set(err, "'%s' has no Python, so nothing can be installed over it",
                         overlay->bundle);
    *writing = (struct writing){ overlay, manifest.document,
                                 arena_format(overlay->arena, "lib/python%s/site-packages", python),
                                 overlay->bundle, .owner.name = "tfbundle" };
    return 0;
}

/* Another command may make the same overlay meanwhile. This one then renews that. */
static int publish(struct writing *writing, struct workspace *workspace, struct error *err)
{
    struct overlay *overlay = writing->overlay;
    if (!overlay->existed) {
        if (workspace_publish(workspace, false, err) == 0)
            return 0;
        if (!file_exists(workspace->bundle) || check_destination(writing, err) < 0 ||
            !overlay->existed)
            return -1;
        error_clear(err);
    }
    return overlay_renew(overlay, workspace->bundle, stage_entries(writing->stage, overlay->arena),
                         err);
}

/* This comes last, so that an overlay which was left half renewed still asks for it. */
static int note_lock(const struct overlay *overlay, struct error *err)
{
    return publish_copy(arena_format(overlay->arena, "%s/" OVERLAY_BUNDLES_LOCK, overlay->bundle),
                        arena_format(overlay->arena, "%s/" OVERLAY_LOCK, overlay->destination),
                        err);
}

int overlay_write(struct overlay *overlay, struct error *err)
{
    struct arena *arena = overlay->arena;
    struct writing writing;
    struct workspace workspace;
    if (begin(overlay, &writing, err) < 0)
        return -1;
    temporary_sweep(path_parent(arena, overlay->destination), path_base(overlay->destination));
    if (check_destination(&writing, err) < 0 ||
        packed_open(arena, overlay->bundle, &overlay->files, err) < 0 ||
        workspace_create(arena, overlay->destination, &workspace, err) < 0)
        return -1;
    int result = volume_try(path_parent(arena, overlay->destination), err) < 0
                     ? -1
                     : lay_out(&writing, workspace.bundle, err);
    if (result == 0)
        result = publish(&writing, &workspace, err);
    workspace_discard(&workspace);
    if (result < 0 || overlay_write_stubs(overlay, writing.site_packages, err) < 0)
        return -1;
    return note_lock(overlay, err);
}

int overlay_write_for_image(struct overlay *overlay, const char *bundle_in_image, struct error *err)
{
    struct writing writing;
    if (begin(overlay, &writing, err) < 0)
        return -1;
    writing.bundle_as_seen = bundle_in_image;
    overlay->files = overlay->bundle;
    return lay_out(&writing, overlay->destination, err);
}

const char *overlay_bundle(struct arena *arena, const char *folder)
{
    auto_buffer struct buffer settings = { 0 };
    if (!overlay_is_one(folder) || file_read(arena_format(arena, "%s/pyvenv.cfg", folder),
                                             SETTINGS_LIMIT_BYTES, &settings, IGNORE_ERROR) < 0)
        return NULL;
    const char *home = text_after(buffer_text(&settings), "home = ");
    return home ? path_parent(arena, arena_slice(arena, home, strcspn(home, "\n"))) : NULL;
}

int overlay_check(const char *folder, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    const char *bundle = overlay_bundle(arena, folder);
    if (!bundle || file_exists(arena_format(arena, "%s/libexec/python", bundle)) ||
        packed_is_one(bundle))
        return 0;
    return error_set(err,
                     "'%s' was made over the bundle '%s', which is gone. To put it over a bundle "
                     "with the same Python, run: tfbundle overlay BUNDLE %s",
                     folder, bundle, path_for_shell(arena, folder));
}
