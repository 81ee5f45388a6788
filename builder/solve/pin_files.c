/* pip chooses each pinned project's file for the target. Only the file itself tells its licence,
 * and not every index gives hashes and sizes, so it is downloaded, and then kept in the store. */

#include "base/hash.h"
#include "base/process.h"
#include "base/publish.h"
#include "common/versions.h"
#include "formats/reader.h"
#include "packaging/pypi.h"
#include "solve/solver_settings.h"
#include "store/store.h"

enum {
    METADATA_LIMIT_BYTES = 16 << 20
};

static const struct locked_package *find_earlier(const struct solve *solve,
                                                 const struct locked_package *pin)
{
    const char *python = lock_python_release(solve->arena, solve->lock);
    LIST_EACH (lock, &solve->earlier) {
        if (!text_equal(lock_python_release(solve->arena, lock), python) ||
            version_compare(lock->glibc, solve->lock->glibc) > 0)
            continue;
        LIST_EACH (package, &lock->packages) {
            if (package->kind == pin->kind && text_equal(package->name, pin->name) &&
                text_equal(package->version, pin->version))
                return package;
        }
    }
    return NULL;
}

/* pip wants every platform tag spelt out, best first. */
static void add_target(struct solve *solve, struct texts *argv)
{
    struct arena *arena = solve->arena;
    struct texts release = texts_split(arena, lock_python_release(arena, solve->lock), ".");
    const char *python = lock_python(solve->lock)->version,
               *machine = solve->recipe->platform->machine;
    texts_add_all(
        arena, argv, "--implementation", "cp", "--python-version", python, "--abi",
        arena_format(arena, "cp%s%s", texts_join(arena, &release, ""), pypi_abi_suffix(python)),
        NULL);
    for (long minor = strtol(strchr(solve->lock->glibc, '.') + 1, NULL, 10); minor >= 5; minor--) {
        const char *alias = minor == 17 ? "2014" : minor == 12 ? "2010" : minor == 5 ? "1" : NULL;
        LIST_ADD(arena, argv, arena_format(arena, "--platform=manylinux_2_%ld_%s", minor, machine));
        if (alias)
            LIST_ADD(arena, argv, arena_format(arena, "--platform=manylinux%s_%s", alias, machine));
    }
    LIST_ADD(arena, argv, arena_format(arena, "--platform=linux_%s", machine));
}

static int download(struct solve *solve, const struct locked_packages *pins, const char *folder,
                    struct error *err)
{
    struct arena *arena = solve->arena;

    struct process process = { .folder = solve->scratch };
    LIST_EXTEND(arena, &process.argv, &solve->solvers.pip);
    texts_add_all(arena, &process.argv, "download", "--quiet", "--no-deps", "--no-cache-dir",
                  "--no-input", "--disable-pip-version-check", "--dest", folder, NULL);
    add_target(solve, &process.argv);
    LIST_EACH (pin, pins)
        texts_add_all(arena, &process.argv,
                      pin->kind->content == CONTENT_SOURCE ? "--no-binary" : "--only-binary",
                      pin->name, arena_format(arena, "%s==%s", pin->name, pin->version), NULL);
    LIST_ADD(arena, &process.environment, arena_format(arena, "TMPDIR=%s", solve->scratch));
    if (solver_settings_for_pip(solve, &process, err) < 0)
        return -1;
    log_line("Downloading %s with pip, into the store at %s", text_count(pins->count, "file").text,
             solve->store);
    return process_run(arena, &process, err);
}

static int keep_metadata(void *context, const struct member *member, struct error *err)
{
    struct buffer *metadata = context;
    bool wanted = text_matches(member->name, "*.dist-info/METADATA") ||
                  text_matches(member->name, "*/PKG-INFO");
    if (!wanted || metadata->size || text_matches(member->name, "*/*/*"))
        return 0;
    return stream_collect(member->content, METADATA_LIMIT_BYTES, metadata, err);
}

int solve_read_metadata(const char *path, struct buffer *metadata, struct error *err)
{
    return reader_walk_file(path, (struct visitor){ keep_metadata, metadata, .spare = NULL }, err);
}

/* The lock does not need the store's copy, and in a group's store another member's may be there. */
static void keep(const struct solve *solve, const char *path, const struct locked_package *pin)
{
    auto_error struct error err = { 0 };
    const char *stored = store_download_path(solve->arena, solve->store, pin->sha256);
    if (file_size(stored) != pin->size_bytes &&
        (store_create_part(solve->store, "downloads", &err) < 0 ||
         publish_file(path, stored, &err) < 0))
        log_warning("%s is not kept for the build: %s", pin->file, err.message);
}

static int describe_file(struct solve *solve, const char *path, const struct locked_packages *pins,
                         struct error *err)
{
    struct arena *arena = solve->arena;
    auto_buffer struct buffer metadata = { 0 };
    struct digest digest;
    int64_t size = hash_file(path, &digest, err);
    if (size < 0 || solve_read_metadata(path, &metadata, err) < 0)
        return -1;
    const char *name = pypi_header(arena, buffer_text(&metadata), "Name");
    for (size_t i = 0; name && i < pins->count; i++) {
        struct locked_package *pin = pins->items[i];
        if (!text_equal(pin->name, pypi_project(arena, name)))
            continue;
        pin->file = path_base(path);
        pin->sha256 = arena_copy(arena, digest.hex);
        pin->size_bytes = size;
        pin->license = pypi_license(arena, buffer_text(&metadata));
        keep(solve, path, pin);
        return 0;
    }
    return error_set(err, "its metadata names no project that was asked for");
}

int solve_pin_files(struct solve *solve, const struct locked_packages *pins, struct error *err)
{
    struct arena *arena = solve->arena;
    struct locked_packages unknown = { 0 };
    struct texts names = { 0 };
    LIST_EACH (pin, pins) {
        const struct locked_package *earlier = find_earlier(solve, pin);
        if (earlier)
            *pin = *earlier;
        else
            LIST_ADD(arena, &unknown, pin);
        if (!earlier && pin->kind->content == CONTENT_SOURCE)
            log_line("  %s %s has no wheel for this target. Its source archive is taken, and must "
                     "build without a compiler",
                     pin->name, pin->version);
    }
    if (unknown.count == 0)
        return 0;
    const char *folder = arena_format(arena, "%s/files", solve->scratch);
    if (download(solve, &unknown, folder, err) < 0 || folder_list(arena, folder, &names, err) < 0)
        return -1;
    LIST_EACH (name, &names) {
        const char *path = arena_format(arena, "%s/%s", folder, name);
        if (describe_file(solve, path, &unknown, err) < 0)
            return error_wrap(err, "%s", path_base(path));
    }
    LIST_EACH (pin, &unknown) {
        if (!pin->file)
            return error_set(err, "pip saved no file for %s %s", pin->name, pin->version);
    }
    return 0;
}
