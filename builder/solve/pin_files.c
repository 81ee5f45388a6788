/* Most indexes give each file's hash and size. Any other file is downloaded, and then kept in the
 * store for the build. */

#include "base/hash.h"
#include "formats/reader.h"
#include "packaging/pypi.h"
#include "packaging/wheel_tags.h"
#include "solve/solve.h"
#include "store/store.h"

enum {
    METADATA_LIMIT_BYTES = 16 << 20
};

static const struct locked_package *find_earlier(const struct solve *solve,
                                                 const struct locked_package *pin)
{
    LIST_EACH (lock, &solve->earlier) {
        LIST_EACH (package, &lock->packages) {
            if (package->kind == pin->kind && text_equal(package->file, pin->file) &&
                (pin->sha256 ? text_equal(package->sha256, pin->sha256)
                             : !package->index == !pin->index && !package->links == !pin->links))
                return package;
        }
    }
    return NULL;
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

/* A release may have several wheels that fit, and a pin that stays keeps its own. */
static const struct locked_package *find_same(const struct solve *solve,
                                              const struct locked_package *pin)
{
    const struct lock kept = { .packages = solve->kept };
    const struct locked_package *old = lock_find(&kept, pin->name);
    bool is_same = old && old->kind == pin->kind && text_equal(old->version, pin->version) &&
                   !old->index && !old->links && !pin->index && !pin->links;
    if (is_same && text_ends(old->file, ".whl") &&
        wheel_tags_fit(old->file, solve->recipe->platform, lock_python(solve->lock)->version,
                       solve->recipe->glibc))
        return old;
    return find_earlier(solve, pin);
}

/* Only the file itself states its licence. The build reads those of files that are not here. */
static int read_license(const struct solve *solve, struct locked_package *pin, struct error *err)
{
    auto_buffer struct buffer metadata = { 0 };
    const char *path = store_download_path(solve->arena, solve->store, pin->sha256);
    if (pin->license || access(path, R_OK) < 0 || !hash_file_is(path, pin->sha256))
        return 0;
    if (solve_read_metadata(path, &metadata, err) < 0)
        return -1;
    pin->license = pypi_license(solve->arena, buffer_text(&metadata));
    return 0;
}

int solve_pin_files(struct solve *solve, const struct locked_packages *pins, struct error *err)
{
    LIST_EACH (pin, pins) {
        const struct locked_package *same = find_same(solve, pin);
        const char *path = NULL;
        if (same) {
            pin->file = same->file;
            pin->sha256 = same->sha256;
            pin->license = same->license;
            pin->size_bytes = same->size_bytes;
        } else if (pin->kind->content == CONTENT_SOURCE) {
            solve_note(solve, "%s %s has no wheel for this target. Its source archive is taken",
                       pin->name, pin->version);
        }
        bool is_pinned = same || (pin->sha256 && pin->size_bytes >= 0);
        if ((!is_pinned && solve_pin_download(solve, pin, &path, err) < 0) ||
            read_license(solve, pin, err) < 0)
            return error_wrap(err, "pinning %s", pin->file);
    }
    return 0;
}
