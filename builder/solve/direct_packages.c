/* This pins a recipe's own "files". One without a checksum gets that of the first copy seen. */

#include "base/hash.h"
#include "base/publish.h"
#include "fetch/fetch.h"
#include "packaging/pypi.h"
#include "solve/own_projects.h"
#include "store/store.h"

/* `*path` is where the content lies. A file without a checksum stays out of the store. */
static int download(const struct solve *solve, struct locked_package *package, const char **path,
                    struct error *err)
{
    struct fetch fetch = {
        .arena = solve->arena,
        .store = solve->store,
        .from = solve->from,
        .output =
            package->sha256 ? NULL : arena_format(solve->arena, "%s/unpinned", solve->scratch),
        .offline = solve->offline,
        .is_pinning = !package->sha256,
        .jobs = 1,
        .registries = solve->registries,
    };
    struct locked_packages files = { 0 };
    LIST_ADD(solve->arena, &files, package);
    if (fetch_survey(&fetch, &files, err) < 0 || fetch_download(&fetch, &fetch.items, err) < 0)
        return -1;
    *path = fetch.items.items[0]->path;
    return 0;
}

/* A proxy's login form must not become the pin. */
static int check_is_no_page(const char *path, struct error *err)
{
    char head[64] = "";
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : pread(fd, head, sizeof(head) - 1, 0);
    if (got < 0)
        return error_errno(err, "cannot read '%s'", path);
    if (got == 0 || head[strspn(head, " \t\r\n\xef\xbb\xbf")] == '<')
        return error_set(err, "it is %s, not an archive; get the file by hand and add --from DIR",
                         got ? "a web page" : "empty");
    return 0;
}

static int pin_content(const struct solve *solve, struct locked_package *package, const char *path,
                       struct error *err)
{
    struct arena *arena = solve->arena;
    struct digest digest;
    package->size_bytes = hash_file(path, &digest, err);
    if (package->size_bytes < 0 || check_is_no_page(path, err) < 0)
        return -1;
    if (package->sha256 && !text_equal(package->sha256, digest.hex))
        return error_set(err, "'%s' has sha256 %s, but the recipe says %s; correct one of them",
                         path, digest.hex, package->sha256);
    package->sha256 = arena_copy(arena, digest.hex);
    const char *stored = store_download_path(arena, solve->store, package->sha256);
    if (file_size(stored) == package->size_bytes)
        return 0;
    if (store_create_part(solve->store, "downloads", err) < 0)
        return -1;
    return text_after(path, solve->scratch) ? publish_file(path, stored, err)
                                            : publish_copy(path, stored, err);
}

int solve_pin_download(const struct solve *solve, struct locked_package *package, const char **path,
                       struct error *err)
{
    if (locked_package_is_project(package))
        return own_project_archive(solve, package, path, err);
    if (download(solve, package, path, err) < 0 || pin_content(solve, package, *path, err) < 0)
        return -1;
    *path = store_download_path(solve->arena, solve->store, package->sha256);
    return 0;
}

static const struct locked_package *find_kept(const struct solve *solve,
                                              const struct locked_package *package)
{
    LIST_EACH (kept, &solve->kept) {
        if (kept->kind == package->kind && text_equal(kept->name, package->name) &&
            text_equal(kept->version, package->version) &&
            (package->url ? text_equal(kept->url, package->url)
                          : text_equal(kept->file, package->file)))
            return kept;
    }
    return NULL;
}

static int pin(const struct solve *solve, struct locked_package *package, struct error *err)
{
    const struct locked_package *kept = find_kept(solve, package);
    const char *path = package->location;
    if (path && file_size(path) >= 0)
        return pin_content(solve, package, path, err);
    if (kept && !package->sha256) {
        package->sha256 = kept->sha256;
        package->size_bytes = kept->size_bytes;
    }
    if (package->sha256 || (package->url && solve->leave_unpinned))
        return 0;
    if (solve_pin_download(solve, package, &path, err) < 0)
        return -1;
    log_line("Pinned %s to the copy that came now, because the recipe gives no checksum:\n"
             "  sha256 %s\n"
             "  Builds accept nothing else. If you can, compare it with a source that you trust.",
             package->file, package->sha256);
    return 0;
}

int solve_direct_packages(struct solve *solve, struct error *err)
{
    LIST_EACH (wanted, &solve->recipe->files) {
        if (wanted->folder || wanted->git) {
            if (!solve_omits(solve, wanted->name) && solve_pin_source(solve, wanted, err) < 0)
                return -1;
            continue;
        }
        struct locked_package *package = ARENA_NEW(
            solve->arena, struct locked_package,
            .kind = &package_kinds[wanted->url ? KIND_URL : KIND_LOCAL], .name = wanted->name,
            .version = wanted->version, .file = recipe_file_name(solve->arena, wanted),
            .sha256 = wanted->sha256, .license = wanted->license, .url = wanted->url,
            .location = wanted->location, .size_bytes = wanted->size_bytes);
        if (pin(solve, package, err) < 0)
            return error_wrap(err, "pinning %s", package->file);
        if (package->sha256)
            LIST_ADD(solve->arena, &solve->direct, package);
    }
    return 0;
}

/* uv judges a file by its name, and the store keeps none. */
static int add_project(struct solve *solve, struct locked_package *package, const char *path,
                       struct error *err)
{
    struct arena *arena = solve->arena;
    auto_buffer struct buffer metadata = { 0 };
    const char *link = arena_format(arena, "%s/%s", solve->scratch, package->file);
    if (file_absolute(arena, path, &path, err) < 0 || solve_read_metadata(path, &metadata, err) < 0)
        return error_wrap(err, "%s", package->file);
    unlink(link);
    if (symlink(path, link) < 0)
        return error_errno(err, "cannot create '%s'", link);
    const char *name = pypi_header(arena, buffer_text(&metadata), "Name");
    if (!package->license)
        package->license = pypi_license(arena, buffer_text(&metadata));
    LIST_ADD(arena, &solve->projects,
             ARENA_NEW(arena, struct pair, pypi_project(arena, name ? name : package->name),
                       package->file));
    return 0;
}

int solve_direct_projects(struct solve *solve, struct error *err)
{
    LIST_EACH (package, &solve->direct) {
        const struct recipe_file *wanted = recipe_find_file(solve->recipe, package->name);
        const char *path = NULL;
        if (locked_package_is_made(package) ||
            locked_package_content(package, solve->recipe) == CONTENT_ARCHIVE)
            continue;
        if (download(solve, package, &path, err) == 0) {
            if (add_project(solve, package, path, err) < 0)
                return -1;
        } else if (wanted->sha256 && !interrupt_signal()) {
            log_warning("%s cannot be had here, so what it requires is not solved for; list that "
                        "under \"pip\", or add --from DIR",
                        package->file);
        } else {
            return -1;
        }
    }
    return 0;
}
