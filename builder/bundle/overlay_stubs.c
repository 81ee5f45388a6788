#include "bundle/overlay_stubs.h"

#include "base/publish.h"
#include "base/temporary.h"
#include "common/settings.h"
#include "packaging/pypi.h"
#include "packaging/requirement.h"
#include "parallel/flush.h"
#include "tables/framework.h"

/* Only a stub has this file. */
#define STUB_MARK "tfbundle-stub"

enum {
    METADATA_LIMIT_BYTES = 16 << 20
};

static const char *project_of(struct arena *arena, const char *name)
{
    return pypi_project(arena, arena_slice(arena, name, strcspn(name, "-")));
}

/* The RECORD lists the stub alone, so that uninstalling it harms nothing. */
static int write_stub(struct arena *arena, const char *real, const char *path, struct error *err)
{
    const char *fresh = temporary_path(arena, path), *name = path_base(path);
    const char *record =
        arena_format(arena, "%s/METADATA,,\n%s/RECORD,,\n%s/" STUB_MARK ",,\n", name, name, name);
    if (folder_create(fresh, err) < 0 ||
        file_write(arena_format(arena, "%s/RECORD", fresh), bytes_of_text(record), err) < 0 ||
        file_write(arena_format(arena, "%s/" STUB_MARK, fresh), bytes_of_text(""), err) < 0)
        return -1;
    if (symlink(arena_format(arena, "%s/METADATA", real),
                arena_format(arena, "%s/METADATA", fresh)) < 0)
        return error_errno(err, "cannot create '%s'", path);
    return flush_tree(fresh, FLUSH_ALL, err) < 0 ? -1 : publish_name(fresh, path, err);
}

/* uv does not heed what installed packages require, so the framework's limits are repeated. */
static void add_limits(struct arena *arena, const char *real, struct buffer *limits)
{
    const char *metadata =
        file_read_or_empty(arena, arena_format(arena, "%s/METADATA", real), METADATA_LIMIT_BYTES);
    struct texts lines = texts_split(arena, metadata, "\r\n");
    LIST_EACH (line, &lines) {
        auto_error struct error ignored = { 0 };
        const char *text = text_after(line, "Requires-Dist:");
        struct requirement limit;
        if (!text || requirement_parse(arena, text, &limit, &ignored) < 0 || !*limit.specifier ||
            (limit.marker && strstr(limit.marker, "extra")))
            continue;
        limit.extras = "";
        buffer_format(limits, "%s\n", requirement_print(arena, &limit));
    }
}

int overlay_write_stubs(const struct overlay *overlay, const char *site, struct error *err)
{
    struct arena *arena = overlay->arena;
    auto_buffer struct buffer limits = { 0 };
    const char *own = arena_format(arena, "%s/%s", overlay->destination, site),
               *theirs = arena_format(arena, "%s/%s", overlay->files, site);
    struct texts names = folder_list_or_empty(arena, own), installed = { 0 };
    temporary_sweep(own, NULL);
    LIST_EACH (name, &names) {
        const char *path = arena_format(arena, "%s/%s", own, name);
        if (!file_exists(arena_format(arena, "%s/" STUB_MARK, path)))
            LIST_ADD(arena, &installed,
                     text_matches(name, "*-info") ? project_of(arena, name) : NULL);
        else if (folder_remove(path, err) < 0)
            return -1;
    }
    buffer_format(&limits, "# 'tfbundle overlay' writes this for uv. Your own limits go in "
                           "protected.txt.\n-c protected.txt\n");
    names = folder_list_or_empty(arena, theirs);
    LIST_EACH (name, &names) {
        const char *real = arena_format(arena, "%s/%s", theirs, name);
        if (!text_ends(name, ".dist-info") || texts_have(&installed, project_of(arena, name)))
            continue;
        if (write_stub(arena, real, arena_format(arena, "%s/%s", own, name), err) < 0)
            return -1;
        if (framework_of_package(project_of(arena, name)))
            add_limits(arena, real, &limits);
    }
    return publish_bytes(arena_format(arena, "%s/" SETTINGS_UV_LIMITS, overlay->destination),
                         bytes_of_text(buffer_text(&limits)), 0666, err);
}
