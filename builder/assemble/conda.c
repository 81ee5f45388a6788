/* This installs .conda and .tar.bz2 packages. Their programs go to a directory that is not on PATH.
 */

#include "assemble/steps.h"
#include "common/prefix.h"
#include "packaging/placeholder.h"
#include "packaging/pypi.h"

enum {
    INFO_LIMIT_BYTES = 32 << 20
};

struct install {
    struct assembly *assembly;
    struct package *package;
    /* A .tar.bz2 may hold these last, so they are applied after unpacking. */
    struct buffer paths, has_prefix, link;
};

static bool is_link_script(const char *name)
{
    return text_matches(name, "bin/.*-*link.sh");
}

/* Compilers need none of these, and the locales alone take 100 MB. */
static bool is_needless_for_compilers(const char *name)
{
    static const char *const patterns[] = { "share/*",
                                            "*/sysroot/usr/share/*",
                                            "*/sysroot/*/gconv/*",
                                            "*/sysroot/usr/lib*/locale/*",
                                            "*/sysroot/usr/*bin/*",
                                            "*/sysroot/usr/libexec/*",
                                            NULL };
    return text_matches_any(name, patterns);
}

/* `name` is that of a program. */
static bool is_interpreter(const struct install *install, const char *name)
{
    const char *release = text_after(name, "python");
    return install->package->locked == lock_python(install->assembly->lock) && release &&
           !release[strspn(release, "0123456789.mt")];
}

static const char *place_program(const struct install *install, const char *name)
{
    const struct assembly *assembly = install->assembly;
    const char *flat = arena_format(assembly->arena, "libexec/%s", name);
    if (assembly->is_plain || is_interpreter(install, name))
        return flat;
    /* Recipes may know a program by its name in libexec/. */
    return text_matches_any(flat, (const char *const *)assembly->recipe->exclude.items)
               ? NULL
               : arena_format(assembly->arena, PREFIX_FOLDER "/bin/%s", name);
}

static const char *place(void *context, const char *name)
{
    const struct install *install = context;
    const struct assembly *assembly = install->assembly;
    const struct pair moves[] = { { "lib64/", "lib" },
                                  { "site-packages/", assembly->site_packages } };
    const char *rest = text_after(name, "info/");
    if (rest && (text_after(rest, "licenses/") || (!strchr(rest, '/') && package_is_license(rest))))
        return package_license_path(assembly->arena, install->package,
                                    strchr(rest, '/') ? strchr(rest, '/') + 1 : rest);
    /* pip would take the directory of conda's own build for the package's origin. */
    if (rest || is_link_script(name) || text_ends(name, ".dist-info/direct_url.json"))
        return NULL;
    if (install->package->is_compiler)
        return is_needless_for_compilers(name)
                   ? NULL
                   : arena_format(assembly->arena, TOOLCHAIN_FOLDER "/%s", name);
    if (text_equal(name, "lib64"))
        return NULL;
    if (text_equal(name, "bin") && !assembly->is_plain)
        return PREFIX_FOLDER "/bin";
    if (text_after(name, "bin/") || text_after(name, "python-scripts/"))
        return place_program(install, strchr(name, '/') + 1);
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        rest = text_after(name, moves[i].key);
        if (moves[i].value && rest)
            return arena_format(assembly->arena, "%s/%s", moves[i].value, rest);
    }
    return name;
}

static int visit_member(void *context, const struct member *member, struct error *err)
{
    struct install *install = context;
    if (text_equal(member->name, "info/paths.json"))
        return stream_collect(member->content, INFO_LIMIT_BYTES, &install->paths, err);
    if (text_equal(member->name, "info/has_prefix"))
        return stream_collect(member->content, INFO_LIMIT_BYTES, &install->has_prefix, err);
    if (text_equal(member->name, "info/link.json"))
        return stream_collect(member->content, INFO_LIMIT_BYTES, &install->link, err);
    if (is_link_script(member->name) || text_after(member->name, "etc/conda/activate.d/"))
        LIST_ADD(install->assembly->arena, &install->package->skipped_scripts,
                 arena_copy(install->assembly->arena, member->name));
    return package_add_member(install->assembly, install->package, member, place, install, err);
}

static int visit_container(void *context, const struct member *member, struct error *err)
{
    struct install *install = context;
    if (!text_matches(member->name, "*.tar.*"))
        return 0;
    return reader_walk_stream(
        member->content,
        (struct visitor){ visit_member, install, .spare = &install->assembly->spare }, err);
}

/* The host's build tools read some files too, so those say where they are by their own means. The
 * start-up hook gives sysconfig real paths. */
static const char *prefix_for(const struct install *install, const char *path)
{
    struct arena *arena = install->assembly->arena;
    if (install->assembly->fixed_prefix)
        return install->assembly->fixed_prefix;
    if (install->assembly->is_plain || install->package->is_compiler ||
        text_after(path_base(path), "_sysconfigdata"))
        return PLACEHOLDER_NOWHERE;
    const char *folder = text_ends(path, ".pc")      ? "${pcfiledir}"
                         : text_ends(path, ".cmake") ? "${CMAKE_CURRENT_LIST_DIR}"
                                                     : NULL;
    for (; folder && (path = strchr(path, '/')); path++)
        folder = arena_format(arena, "%s/..", folder);
    return folder ? folder : PREFIX_PATH;
}

static int replace_placeholder(const struct install *install, struct stage_entry *entry,
                               const struct placeholder *placeholder, struct error *err)
{
    struct stage *stage = install->assembly->stage;
    const char *text = placeholder->text, *prefix = prefix_for(install, entry->path);
    if (placeholder->binary) {
        auto_close int fd = stage_open_to_edit(stage, entry, err);
        if (fd < 0 || placeholder_replace_binary(fd, text, prefix, err) < 0 ||
            fd_close(&fd, err) < 0)
            return error_wrap(err, "'%s'", entry->path);
        return 0;
    }
    auto_buffer struct buffer old = { 0 }, cut = { 0 }, new = { 0 };
    if (stage_read(stage, entry, &old, err) < 0)
        return -1;
    struct bytes content = { old.data, old.size };
    /* GCC's specs would give everything that it links a run path to the prefix. */
    if (text_ends(entry->path, "/specs") && !install->assembly->is_plain) {
        placeholder_replace_text(
            content, arena_format(install->assembly->arena, "-rpath %s/lib", text), "", &cut);
        content = (struct bytes){ cut.data, cut.size };
    }
    placeholder_replace_text(content, text, prefix, &new);
    return stage_rewrite(stage, entry, (struct bytes){ new.data, new.size }, err);
}

static int replace_placeholders(struct install *install, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct placeholders placeholders = { 0 };
    if (install->paths.size == 0)
        placeholders = placeholder_parse_has_prefix(arena, buffer_text(&install->has_prefix));
    else if (placeholder_parse_paths(arena,
                                     (struct bytes){ install->paths.data, install->paths.size },
                                     &placeholders, err) < 0)
        return -1;
    LIST_EACH (placeholder, &placeholders) {
        struct stage_entry *entry = map_get(&install->package->members, placeholder->path);
        if (entry && !entry->link && replace_placeholder(install, entry, placeholder, err) < 0)
            return -1;
    }
    return 0;
}

/* Python scripts go on PATH, as a wheel's do: users type them, and they hide no host program. */
static int expose_python_scripts(struct assembly *assembly, struct package *package,
                                 struct error *err)
{
    LIST_EACH (entry, &package->entries) {
        const char *name =
            text_after(entry->path, assembly->is_plain ? "libexec/" : PREFIX_FOLDER "/bin/");
        bool is_python = false;
        if (!name || strchr(name, '/'))
            continue;
        if (scripts_relocate(assembly, entry, &is_python, err) < 0)
            return -1;
        const char *command = arena_format(assembly->arena, "bin/%s", name);
        if (is_python &&
            (stage_make_executable(assembly->stage, entry, err) < 0 ||
             stage_add_link(assembly->stage, &package->owner, command,
                            path_from_link(assembly->arena, command, entry->path), NULL, err) < 0))
            return -1;
    }
    return 0;
}

/* A package may also carry a ready-made script for its entry point. */
static int add_entry_point(struct install *install, const char *line, struct error *err)
{
    struct assembly *assembly = install->assembly;
    struct package *package = install->package;
    struct arena *arena = assembly->arena;
    struct entry_point point;
    if (pypi_entry_point(arena, line, &point, err) < 0)
        return -1;
    const char *command = arena_format(arena, "bin/%s", point.name),
               *link = arena_format(arena, PREFIX_FOLDER "/%s", command);
    if (map_get(&package->members, command) ||
        map_get(&package->members, arena_format(arena, "python-scripts/%s", point.name)))
        return 0;
    if (scripts_add_entry_point(assembly, package, line, err) < 0)
        return -1;
    return assembly->is_plain ? 0
                              : stage_add_link(assembly->stage, &package->owner, link,
                                               path_from_link(arena, link, command), NULL, err);
}

static int add_entry_points(struct install *install, struct error *err)
{
    struct json *link = NULL;
    if (install->link.size == 0 || install->package->is_compiler)
        return 0;
    if (json_parse(install->assembly->arena, "info/link.json",
                   (struct bytes){ install->link.data, install->link.size }, &link, err) < 0)
        return -1;
    JSON_EACH (line, json_get(json_get(link, "noarch"), "entry_points")) {
        if (json_text(line) && add_entry_point(install, json_text(line), err) < 0)
            return -1;
    }
    return 0;
}

int conda_install(struct assembly *assembly, struct package *package, struct error *err)
{
    struct install install = { .assembly = assembly, .package = package };
    bool nested = text_ends(package->locked->file, ".conda");
    bool failed = reader_walk_file(package->archive,
                                   (struct visitor){ nested ? visit_container : visit_member,
                                                     &install, .spare = &assembly->spare },
                                   err) < 0 ||
                  replace_placeholders(&install, err) < 0 ||
                  expose_python_scripts(assembly, package, err) < 0 ||
                  add_entry_points(&install, err) < 0;
    buffer_free(&install.paths);
    buffer_free(&install.has_prefix);
    buffer_free(&install.link);
    return failed ? -1 : 0;
}
