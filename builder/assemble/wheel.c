/* This installs wheels. Only the archive's SHA-256 is checked, because published RECORD files are
 * too often wrong. */

#include "assemble/steps.h"
#include "common/versions.h"
#include "packaging/pypi.h"

struct install {
    struct assembly *assembly;
    struct package *package;
    const char *dist_info; /* This is the directory's name in the archive. */
};

/* "NAME-VERSION.data/SCHEME/REST" gives "SCHEME/REST". */
static const char *inside_data(const char *name)
{
    const char *slash = strchr(name, '/');
    size_t length = slash ? (size_t)(slash - name) : 0;
    return length > 5 && text_after(slash - 5, ".data/") && memchr(name, '-', length) ? slash + 1
                                                                                      : NULL;
}

static const char *place(void *context, const char *name)
{
    const struct install *install = context;
    const struct assembly *assembly = install->assembly;
    struct arena *arena = assembly->arena;
    const char *data = inside_data(name), *slash = data ? strchr(data, '/') : NULL;
    if (!data)
        return arena_format(arena, "%s/%s", assembly->site_packages, name);
    const char *rest = slash ? slash + 1 : "";
    if (text_after(data, "purelib/") || text_after(data, "platlib/"))
        return arena_format(arena, "%s/%s", assembly->site_packages, rest);
    if (text_after(data, "scripts/"))
        return arena_format(arena, "bin/%s", rest);
    if (text_after(data, "headers/"))
        return arena_format(arena, "include/python%s%s/%s/%s", assembly->python,
                            pypi_abi_suffix(assembly->python), install->package->owner.name, rest);
    return text_after(data, "data/");
}

static int visit_member(void *context, const struct member *member, struct error *err)
{
    static const char *const replaced[] = { "RECORD", "RECORD.jws", "RECORD.p7s", "INSTALLER",
                                            NULL };
    struct install *install = context;
    auto_free char *top = text_format("%.*s", (int)strcspn(member->name, "/"), member->name);
    const char *rest = text_after(member->name, top);
    if (*rest && text_ends(top, ".dist-info")) {
        if (install->dist_info && !text_equal(install->dist_info, top))
            return error_set(err, "the wheel has two .dist-info directories, %s and %s",
                             install->dist_info, top);
        if (!install->dist_info)
            install->dist_info = arena_copy(install->assembly->arena, top);
        if (text_matches_any(rest + 1, replaced))
            return 0;
    }
    if (inside_data(member->name) && !place(install, member->name))
        return error_set(err, "'%s' is in no directory that the wheel format defines",
                         member->name);
    return package_add_member(install->assembly, install->package, member, place, install, err);
}

/* `*entry` is NULL, and the text empty, if the wheel has no such file. */
static int read_info(const struct install *install, const char *name, struct stage_entry **entry,
                     struct buffer *text, struct error *err)
{
    auto_free char *member = text_format("%s/%s", install->dist_info, name);
    *entry = map_get(&install->package->members, member);
    return *entry ? stage_read(install->assembly->stage, *entry, text, err) : 0;
}

static int check_metadata(const struct install *install, struct error *err)
{
    struct assembly *assembly = install->assembly;
    struct stage_entry *entry = NULL;
    auto_buffer struct buffer wheel = { 0 }, metadata = { 0 }, mended = { 0 };
    if (read_info(install, "WHEEL", &entry, &wheel, err) < 0 ||
        read_info(install, "METADATA", &entry, &metadata, err) < 0)
        return -1;
    const char *version = pypi_header(assembly->arena, buffer_text(&wheel), "Wheel-Version");
    if (!version || !entry)
        return error_set(err, "%s lacks its WHEEL or METADATA file", install->dist_info);
    if (version_compare(version, "2") >= 0)
        return error_set(err, "this tfbundle reads version 1 of the wheel format, not %s", version);
    /* Another package supplies what a dropped project holds, so pip must not ask for it. */
    if (!pypi_drop_requirements(buffer_text(&metadata), &assembly->dropped, &mended))
        return 0;
    return stage_rewrite(assembly->stage, entry, (struct bytes){ mended.data, mended.size }, err);
}

static int finish_files(struct assembly *assembly, struct package *package, struct error *err)
{
    LIST_EACH (entry, &package->entries) {
        if (text_after(entry->path, "bin/") && !text_matches(entry->path, "bin/*/*") &&
            (scripts_relocate(assembly, entry, NULL, err) < 0 ||
             stage_make_executable(assembly->stage, entry, err) < 0))
            return -1;
        const char *name = text_after(entry->path, package->dist_info);
        if (!name || !package_is_license(name))
            continue;
        /* conda's tzdata and PyPI's are different packages, and each has a LICENSE. */
        bool has_namesake =
            lock_find(assembly->lock, package->owner.name) &&
            lock_find(assembly->lock, package->owner.name)->kind->origin == ORIGIN_CONDA &&
            !strchr(name + 1, '/');
        const char *link = package_license_path(
            assembly->arena, package,
            has_namesake ? arena_format(assembly->arena, "wheel%s", name) : name + 1);
        if (stage_add_link(assembly->stage, &package->owner, link,
                           path_from_link(assembly->arena, link, entry->path), NULL, err) < 0)
            return -1;
    }
    return 0;
}

static bool holds_module(const struct install *install, const char *line)
{
    const char *module = line + strcspn(line, "=");
    module += strspn(module, "= \t");
    auto_free char *top = text_format("%s/%.*s", install->assembly->site_packages,
                                      (int)strcspn(module, ".: \t"), module);
    LIST_EACH (entry, &install->package->entries) {
        const char *rest = text_after(entry->path, top);
        if (rest && strchr("/.", *rest))
            return true;
    }
    return false;
}

static const char *command_of(struct arena *arena, const char *line)
{
    return text_trim(arena_slice(arena, line, strcspn(line, "=")));
}

/* TensorFlow and TensorBoard both declare the command `tensorboard`, and not always alike. A
 * project's own command replaces a dependency's, as it does when pip installs the project last. */
int wheel_add_borrowed_commands(struct assembly *assembly, const struct packages *packages,
                                struct error *err)
{
    struct arena *arena = assembly->arena;
    struct texts added = { 0 };
    LIST_EACH (package, packages) {
        LIST_EACH (line, &package->borrowed_commands) {
            const char *path = arena_format(arena, "bin/%s", command_of(arena, line));
            const struct stage_entry *other = stage_find(assembly->stage, path);
            bool is_taken = other && !texts_have(&added, path);
            if (is_taken && (!package->locked->folder || other->owner->rank == 0))
                continue;
            if (is_taken) {
                log_line("  %s: its command %s takes the place of %s's", package->owner.name,
                         path_base(path), other->owner->name);
                if (stage_remove(assembly->stage, other, err) < 0)
                    return -1;
            }
            LIST_ADD(arena, &added, path);
            if (scripts_add_entry_point(assembly, package, line, err) < 0)
                return error_wrap(err, "installing %s", package->locked->file);
        }
    }
    return 0;
}

static int add_entry_points(const struct install *install, struct error *err)
{
    struct arena *arena = install->assembly->arena;
    struct stage_entry *entry = NULL;
    auto_buffer struct buffer text = { 0 };
    if (read_info(install, "entry_points.txt", &entry, &text, err) < 0)
        return -1;
    /* Old wheels also carry a ready-made script for an entry point. */
    struct texts lines = pypi_command_lines(arena, buffer_text(&text)), made = { 0 };
    LIST_EACH (installed, &install->package->entries) {
        const char *name = text_after(installed->path, "bin/");
        if (name)
            LIST_ADD(arena, &made, name);
    }
    LIST_EACH (line, &lines) {
        const char *name = command_of(arena, line);
        if (texts_have(&made, name))
            continue;
        LIST_ADD(arena, &made, name);
        if (!holds_module(install, line) || install->package->locked->folder)
            LIST_ADD(arena, &install->package->borrowed_commands, line);
        else if (scripts_add_entry_point(install->assembly, install->package, line, err) < 0)
            return -1;
    }
    return 0;
}

int wheel_install(struct assembly *assembly, struct package *package, struct error *err)
{
    struct install install = { .assembly = assembly, .package = package };
    if (!assembly->python)
        return error_set(err, "a wheel needs Python; add one to the recipe's \"conda\" list");
    if (reader_walk_file(package->archive,
                         (struct visitor){ visit_member, &install, .spare = NULL }, err) < 0)
        return -1;
    if (!install.dist_info)
        return error_set(err, "the wheel has no .dist-info directory");
    package->dist_info =
        arena_format(assembly->arena, "%s/%s", assembly->site_packages, install.dist_info);
    if (check_metadata(&install, err) < 0 || finish_files(assembly, package, err) < 0 ||
        add_entry_points(&install, err) < 0)
        return -1;
    return package_add_text(assembly, package,
                            arena_format(assembly->arena, "%s/INSTALLER", package->dist_info),
                            false, "tfbundle\n", err);
}

static void add_record_path(struct buffer *record, const char *path)
{
    bool quoted = strpbrk(path, ",\"");
    buffer_add(record, "\"", quoted);
    for (; *path; path++)
        buffer_add(record, *path == '"' ? "\"\"" : path, *path == '"' ? 2 : 1);
    buffer_add(record, "\"", quoted);
}

int wheel_write_record(struct assembly *assembly, struct package *package, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    const char *own_path = arena_format(arena, "%s/RECORD", package->dist_info);
    struct texts paths = { 0 };
    LIST_EACH (entry, &package->entries)
        LIST_ADD(arena, &paths, entry->path);
    LIST_ADD(arena, &paths, own_path);
    texts_sort(&paths);

    auto_buffer struct buffer record = { 0 };
    for (size_t i = 0; i < paths.count; i++) {
        const struct stage_entry *entry = stage_follow(assembly->stage, paths.items[i]);
        if ((!entry && paths.items[i] != own_path) ||
            (i > 0 && text_equal(paths.items[i - 1], paths.items[i])))
            continue;
        add_record_path(&record, path_from_link(arena, package->dist_info, paths.items[i]));
        if (entry)
            buffer_format(&record, ",sha256=%s,%ju\n", hash_base64(arena, &entry->digest),
                          (uintmax_t)entry->size_bytes);
        else
            buffer_format(&record, ",,\n");
    }
    return package_add_text(assembly, package, own_path, false, buffer_text(&record), err);
}
