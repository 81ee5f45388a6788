#include "packaging/pylock.h"

#include "base/url.h"
#include "packaging/wheel_tags.h"

#define OTHER_FORM " that tfbundle can read; take this uv off PATH, and a pinned one is used"

/* Returns what follows `start`, as far as any byte of `ends`, or NULL. */
static const char *value_after(struct arena *arena, const char *line, const char *start,
                               const char *ends)
{
    const char *at = strstr(line, start);
    return at ? arena_slice(arena, at + strlen(start), strcspn(at + strlen(start), ends)) : NULL;
}

static const struct pylock_file *read_file(struct arena *arena, const char *line)
{
    const char *url = value_after(arena, line, "url = \"", "\""),
               *path = value_after(arena, line, "path = \"", "\""),
               *size = value_after(arena, line, " size = ", ",");
    if (!url && !path)
        return NULL;
    return ARENA_NEW(arena, struct pylock_file, url ? url_file_name(arena, url) : path_base(path),
                     url ? url : path, value_after(arena, line, "sha256 = \"", "\""),
                     value_after(arena, line, "upload-time = ", "T"),
                     size ? strtoll(size, NULL, 10) : -1);
}

static bool is_new_namesake(struct arena *arena, const struct pylock_package *package,
                            const struct pylock_file *file)
{
    LIST_EACH (known, &package->namesakes) {
        if (text_equal(known->address, file->address) ||
            (known->sha256 && text_equal(known->sha256, file->sha256)))
            return false;
    }
    return text_equal(package->file->name, file->name) &&
           text_equal(url_server(arena, package->file->address), url_server(arena, file->address));
}

static void read_line(struct arena *arena, const char *line, struct pylock_package *package)
{
    bool is_source = text_after(line, "sdist = "),
         is_wheel = text_after(line, "wheels = ") || text_after(line, "    {");
    const struct pylock_file *file = is_source || is_wheel ? read_file(arena, line) : NULL;
    if (text_after(line, "archive = ") || text_after(line, "directory = "))
        package->is_direct = true;
    if (text_after(line, "name = "))
        package->name = value_after(arena, line, "\"", "\"");
    if (text_after(line, "version = "))
        package->version = value_after(arena, line, "\"", "\"");
    if (file && (!package->file || package->is_source ||
                 wheel_tags_rank(file->name) > wheel_tags_rank(package->file->name))) {
        package->file = file;
        package->is_source = is_source;
        package->namesakes = (struct pylock_files){ 0 };
    }
    if (file && is_new_namesake(arena, package, file))
        LIST_ADD(arena, &package->namesakes, file);
}

int pylock_read(struct arena *arena, const char *text, struct pylock_packages *packages,
                struct error *err)
{
    struct texts lines = texts_split(arena, text, "\r\n");
    struct pylock_packages all = { 0 };
    LIST_EACH (line, &lines) {
        if (text_equal(line, "[[packages]]"))
            LIST_ADD(arena, &all, arena_alloc(arena, sizeof(struct pylock_package)));
        else if (all.count)
            read_line(arena, line, all.items[all.count - 1]);
    }
    if (all.count == 0 && !texts_have(&lines, "packages = []"))
        return error_set(err, "uv's answer has no list of packages" OTHER_FORM);
    LIST_EACH (package, &all) {
        if (package->is_direct)
            continue;
        if (!package->name || !package->version || !package->file)
            return error_set(err, "uv's answer names no version or no file for %s" OTHER_FORM,
                             package->name ? package->name : "a package");
        LIST_ADD(arena, packages, package);
    }
    return 0;
}
