#include "formats/reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"

struct feed {
    struct stream stream;
    struct error err;
    char chunk[STREAM_CHUNK_BYTES];
};

static int fail(struct archive *archive, struct error *err)
{
    const char *reason = archive_error_string(archive);
    return error_set(err, "cannot read the archive: %s", reason ? reason : "it is damaged");
}

static ssize_t read_member(void *context, void *data, size_t size, struct error *err)
{
    ssize_t got = archive_read_data(context, data, size);
    return got < 0 ? fail(context, err) : got;
}

static const char *without_dot(const char *name)
{
    while (text_after(name, "./"))
        name += 2;
    return name;
}

static int visit_entry(struct archive *archive, struct archive_entry *entry, struct visitor visitor,
                       struct error *err)
{
    const char *name = archive_entry_pathname(entry), *hardlink = archive_entry_hardlink(entry);
    mode_t type = archive_entry_filetype(entry);
    auto_free char *trimmed =
        text_format("%s", name ? name + (visitor.is_root ? strspn(name, "/") : 0) : "");
    if (type == AE_IFDIR && text_ends(trimmed, "/"))
        trimmed[strlen(trimmed) - 1] = '\0';
    bool is_special = !hardlink && type != AE_IFDIR && type != AE_IFREG && type != AE_IFLNK;
    bool is_top = type == AE_IFDIR && (!*trimmed || text_equal(trimmed, "."));
    if (visitor.is_root ? is_special || is_top : type == AE_IFDIR)
        return 0;
    struct member member = {
        .name = without_dot(trimmed),
        .mode = archive_entry_perm(entry),
        .executable = archive_entry_perm(entry) & 0111,
        .size_bytes = archive_entry_size(entry) > 0 ? (uint64_t)archive_entry_size(entry) : 0,
        .content = { read_member, archive },
    };
    if (!path_is_plain(member.name))
        return error_set(err, "the archive has a member with the unsafe name '%s'",
                         text_is_printable(member.name) ? member.name : "(not printable)");
    if (hardlink) {
        member.type = MEMBER_HARDLINK;
        member.link = without_dot(hardlink + (visitor.is_root ? strspn(hardlink, "/") : 0));
    } else if (type == AE_IFDIR) {
        member.type = MEMBER_FOLDER;
    } else if (type == AE_IFLNK && archive_entry_symlink(entry)) {
        member.type = MEMBER_SYMLINK;
        member.link = archive_entry_symlink(entry);
    } else if (type != AE_IFREG) {
        return error_set(err, "'%s' is a device or a pipe, which a bundle cannot hold", name);
    }
    return visitor.visit(visitor.context, &member, err);
}

/* Frees the archive. Warnings count as failures: a bad CRC is only a warning to libarchive. */
static int walk(struct archive *archive, int status, struct visitor visitor, struct error *err)
{
    struct archive_entry *entry = NULL;
    int result = 0;
    while (result == 0 && status == ARCHIVE_OK &&
           (status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK)
        result = visit_entry(archive, entry, visitor, err);
    if (result == 0 && status != ARCHIVE_EOF)
        result = fail(archive, err);
    archive_read_free(archive);
    return result;
}

static ssize_t on_read(struct archive *archive, void *context, const void **data)
{
    struct feed *feed = context;
    *data = feed->chunk;
    ssize_t got = stream_fill(feed->stream, feed->chunk, sizeof(feed->chunk), &feed->err);
    if (got < 0)
        archive_set_error(archive, EIO, "%s", feed->err.message);
    return got;
}

int reader_walk_stream(struct stream stream, struct visitor visitor, struct error *err)
{
    auto_free struct feed *feed = memory_check(calloc(1, sizeof(*feed)));
    feed->stream = stream;
    struct archive *archive = memory_check(archive_read_new());
    archive_read_support_format_tar(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_compress(archive);
    int result = walk(archive, archive_read_open(archive, feed, NULL, on_read, NULL), visitor, err);
    error_clear(&feed->err);
    return result;
}

int reader_walk_file(const char *path, struct visitor visitor, struct error *err)
{
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    char magic[4] = "";
    if (fd < 0 || pread(fd, magic, sizeof(magic), 0) < 0)
        return error_errno(err, "cannot read '%s'", path);
    if (memcmp(magic, "PK\3\4", sizeof(magic)) != 0)
        return reader_walk_stream(stream_of_fd(&fd), visitor, err);
    /* The streaming ZIP reader loses file modes, which only the central directory holds. */
    struct archive *archive = memory_check(archive_read_new());
    archive_read_support_format_zip_seekable(archive);
    return walk(archive, archive_read_open_fd(archive, fd, STREAM_CHUNK_BYTES), visitor, err);
}
