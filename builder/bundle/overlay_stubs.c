#include "bundle/overlay_stubs.h"

#include "base/publish.h"
#include "base/temporary.h"
#include "common/settings.h"
#include "packaging/pypi.h"
#include "packaging/requirement.h"
#include "parallel/flush.h"
#include "tables/framework.h"

enum {
    METADATA_LIMIT_BYTES = 16 << 20
};

static const char *project_of(struct arena *arena, const char *name)
{
    return pypi_project(arena, arena_slice(arena, name, strcspn(name, "-")));
}

/* uv reads only the headers. A link would not do, because a packed version's files come and go. */
static const char *read_headers(struct arena *arena, const char *dist_info)
{
    const char *text = file_read_or_empty(arena, arena_format(arena, "%s/METADATA", dist_info),
                                          METADATA_LIMIT_BYTES),
               *end = strstr(text, "\n\n");
    return end ? arena_slice(arena, text, (size_t)(end - text) + 1) : text;
}

/* The RECORD lists the stub alone, so that uninstalling it harms nothing. */
static int write_stub(struct arena *arena, const char *headers, const char *path, struct error *err)
{
    const char *fresh = temporary_path(arena, path), *name = path_base(path),
               *metadata = arena_format(arena, "%s/METADATA", path);
    if (file_exists(metadata))
        return publish_bytes(metadata, bytes_of_text(headers), 0666, err);
    const char *record =
        arena_format(arena, "%s/METADATA,,\n%s/RECORD,,\n%s/" STUB_MARK ",,\n", name, name, name);
    if (folder_create(fresh, err) < 0 ||
        file_write(arena_format(arena, "%s/METADATA", fresh), bytes_of_text(headers), err) < 0 ||
        file_write(arena_format(arena, "%s/RECORD", fresh), bytes_of_text(record), err) < 0 ||
        file_write(arena_format(arena, "%s/" STUB_MARK, fresh), bytes_of_text(""), err) < 0 ||
        flush_tree(fresh, FLUSH_ALL, err) < 0)
        return -1;
    if (rename(fresh, path) == 0)
        return 0;
    /* Another command has just written the same stub. */
    if (errno == ENOTEMPTY || errno == EEXIST)
        return folder_remove(fresh, err);
    return error_errno(err, "cannot create '%s'", path);
}

/* The rename takes it away whole, so that no other command sees half of it. */
static int remove_stub(struct arena *arena, const char *path, struct error *err)
{
    const char *aside = temporary_path(arena, path);
    if (rename(path, aside) == 0)
        return folder_remove(aside, err);
    return errno == ENOENT ? 0 : error_errno(err, "cannot remove '%s'", path);
}

/* uv does not heed what installed packages require, so the framework's limits are repeated. */
static void add_limits(struct arena *arena, const char *headers, struct buffer *limits)
{
    struct texts lines = texts_split(arena, headers, "\r\n");
    LIST_EACH (line, &lines) {
        const char *text = text_after(line, "Requires-Dist:");
        struct requirement limit;
        if (!text || requirement_parse(arena, text, &limit, IGNORE_ERROR) < 0 ||
            !*limit.specifier || (limit.marker && strstr(limit.marker, "extra")))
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
    struct texts stubs = { 0 }, installed = { 0 }, wanted = { 0 };
    temporary_sweep(own, NULL);
    struct texts names = folder_list_or_empty(arena, own);
    LIST_EACH (name, &names) {
        if (!text_ends(name, "-info"))
            continue;
        if (file_exists(arena_format(arena, "%s/%s/" STUB_MARK, own, name)))
            LIST_ADD(arena, &stubs, name);
        else if (file_exists(arena_format(arena, "%s/%s", own, name)))
            LIST_ADD(arena, &installed, project_of(arena, name));
    }
    buffer_format(&limits, "# 'tfbundle overlay' writes this for uv. Your own constraints go in "
                           "protected.txt.\n-c protected.txt\n");
    names = folder_list_or_empty(arena, theirs);
    LIST_EACH (name, &names) {
        if (!text_ends(name, ".dist-info") || texts_have(&installed, project_of(arena, name)))
            continue;
        const char *headers = read_headers(arena, arena_format(arena, "%s/%s", theirs, name));
        if (write_stub(arena, headers, arena_format(arena, "%s/%s", own, name), err) < 0)
            return -1;
        LIST_ADD(arena, &wanted, name);
        if (framework_of_package(project_of(arena, name)))
            add_limits(arena, headers, &limits);
    }
    LIST_EACH (name, &stubs) {
        if (!texts_have(&wanted, name) &&
            remove_stub(arena, arena_format(arena, "%s/%s", own, name), err) < 0)
            return -1;
    }
    if (file_flush(own, err) < 0)
        return -1;
    return publish_bytes(arena_format(arena, "%s/" SETTINGS_UV_LIMITS, overlay->destination),
                         bytes_of_text(buffer_text(&limits)), 0666, err);
}
