#include "formats/reader.h"

#include <archive.h>
#include <archive_entry.h>

#include "formats/bzip2.h"
#include "formats/zip.h"

#define UNPACKED_LIMIT_BYTES (UINT64_C(32) << 30)

enum {
    MEMBER_LIMIT = 250000,
    NAME_LIMIT_BYTES = 1024
};

struct screen {
    struct visitor visitor;
    struct reader_tally tally;
    bool is_zip;
};

struct feed {
    struct bytes head; /* These bytes were read already, to tell the compression. */
    struct stream rest, decoded;
    struct error err;
    char chunk[STREAM_CHUNK_BYTES];
};

int reader_count(struct reader_tally *tally, uint64_t size_bytes, struct error *err)
{
    tally->member_count++;
    if (tally->member_count > MEMBER_LIMIT)
        return error_set(err, "the archive has more than the limit of %d members; split it",
                         MEMBER_LIMIT);
    if (size_bytes > UNPACKED_LIMIT_BYTES - tally->size_bytes)
        return error_set(err, "the archive unpacks to more than the limit of %s; split it",
                         text_size(UNPACKED_LIMIT_BYTES).text);
    tally->size_bytes += size_bytes;
    return 0;
}

static const char *without_start(const struct screen *screen, const char *name)
{
    name += screen->visitor.is_root ? strspn(name, "/") : 0;
    while (text_after(name, "./"))
        name += 2;
    return name;
}

/* Checks a member's name and the limits before the visitor sees it. */
static int screen_member(void *context, const struct member *found, struct error *err)
{
    struct screen *screen = context;
    struct member member = *found;
    if (interrupt_check(err) < 0 || reader_count(&screen->tally, member.size_bytes, err) < 0)
        return -1;
    auto_free char *name = memory_check(strdup(without_start(screen, member.name)));
    if (member.type == MEMBER_FOLDER && text_ends(name, "/"))
        name[strlen(name) - 1] = '\0';
    if (member.type == MEMBER_FOLDER ? !screen->visitor.is_root || !*name || text_equal(name, ".")
                                     : member.type == MEMBER_DEVICE && screen->visitor.is_root)
        return 0;
    if (strlen(name) > NAME_LIMIT_BYTES || (member.link && strlen(member.link) > NAME_LIMIT_BYTES))
        return error_set(err, "the archive has a name or link longer than the limit of %d bytes",
                         NAME_LIMIT_BYTES);
    /* macOS keeps a directory's icon in this empty file. */
    if (text_equal(path_base(name), "Icon\r"))
        return 0;
    auto_arena struct arena *arena = screen->is_zip && !path_is_plain(name) ? arena_new() : NULL;
    const char *folded = arena ? path_fold(arena, "", name) : NULL;
    /* pip accepts "a/./b", "a//b" and "a/../a/b" in a wheel. */
    if (folded && *folded)
        memcpy(name, folded, strlen(folded) + 1);
    if (!path_is_plain(name))
        return error_set(err, "the archive has a member with the unsafe name '%s'",
                         text_is_printable(name) ? name : "(not printable)");
    if (member.type == MEMBER_DEVICE)
        return error_set(err, "'%s' is a device or a pipe, which a bundle cannot hold", name);
    member.name = name;
    if (member.type == MEMBER_HARDLINK)
        member.link = without_start(screen, member.link);
    return screen->visitor.visit(screen->visitor.context, &member, err);
}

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

static int visit_entry(struct archive *archive, struct archive_entry *entry, struct screen *screen,
                       struct error *err)
{
    const char *name = archive_entry_pathname(entry), *hardlink = archive_entry_hardlink(entry);
    mode_t type = archive_entry_filetype(entry);
    struct member member = {
        .name = name ? name : "",
        .link = hardlink ? hardlink : archive_entry_symlink(entry),
        .mode = archive_entry_perm(entry),
        .time = archive_entry_mtime(entry),
        .size_bytes = archive_entry_size(entry) > 0 ? (uint64_t)archive_entry_size(entry) : 0,
        .content = { read_member, archive },
    };
    if (type == AE_IFDIR)
        member.type = MEMBER_FOLDER;
    else if (hardlink)
        member.type = MEMBER_HARDLINK;
    else if (type == AE_IFLNK && member.link)
        member.type = MEMBER_SYMLINK;
    else if (type != AE_IFREG)
        member.type = MEMBER_DEVICE;
    return screen_member(screen, &member, err);
}

/* On a host with no UTF-8 locale libarchive warns of a name beyond ASCII, and keeps its bytes. */
static int read_header(struct archive *archive, struct archive_entry **entry)
{
    int status = archive_read_next_header(archive, entry);
    const char *warning = status == ARCHIVE_WARN ? archive_error_string(archive) : NULL;
    return warning && strstr(warning, "to current locale") ? ARCHIVE_OK : status;
}

/* Frees the archive. Warnings count as failures: a bad CRC is only a warning to libarchive. */
static int walk(struct archive *archive, int status, struct visitor visitor, struct error *err)
{
    struct screen screen = { .visitor = visitor };
    struct archive_entry *entry = NULL;
    int result = 0;
    while (result == 0 && status == ARCHIVE_OK &&
           (status = read_header(archive, &entry)) == ARCHIVE_OK)
        result = visit_entry(archive, entry, &screen, err);
    if (result == 0 && status != ARCHIVE_EOF)
        result = fail(archive, err);
    archive_read_free(archive);
    return result;
}

static ssize_t read_again(void *context, void *data, size_t size, struct error *err)
{
    struct feed *feed = context;
    struct stream from = feed->head.size ? stream_of_bytes(&feed->head) : feed->rest;
    return from.read(from.context, data, size, err);
}

static ssize_t on_read(struct archive *archive, void *context, const void **data)
{
    struct feed *feed = context;
    *data = feed->chunk;
    ssize_t got = stream_fill(feed->decoded, feed->chunk, sizeof(feed->chunk), &feed->err);
    if (got < 0)
        archive_set_error(archive, EIO, "%s", feed->err.message);
    return got;
}

int reader_walk_stream(struct stream stream, struct visitor visitor, struct error *err)
{
    char head[11] = "";
    ssize_t got = stream_fill(stream, head, sizeof(head) - 1, err);
    if (got < 0)
        return -1;
    auto_free struct feed *feed = memory_check(calloc(1, sizeof(*feed)));
    feed->head = (struct bytes){ head, (size_t)got };
    feed->rest = stream;
    feed->decoded = (struct stream){ read_again, feed };
    auto_bzip2 struct bzip2 *bzip2 =
        text_matches(head, "BZh[1-9]1AY&SY") ? bzip2_open(feed->decoded, visitor.spare) : NULL;
    if (bzip2)
        feed->decoded = bzip2_stream(bzip2);

    struct archive *archive = memory_check(archive_read_new());
    archive_read_support_format_tar(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_compress(archive);
    int result = walk(archive, archive_read_open(archive, feed, NULL, on_read, NULL), visitor, err);
    /* libarchive reports every failure of its input as a truncation, so give the real cause. */
    if (result < 0 && feed->err.message) {
        error_copy(err, &feed->err);
        error_wrap(err, "cannot read the archive");
    }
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
    struct screen screen = { .visitor = visitor, .is_zip = true };
    int result = zip_walk(fd, (struct visitor){ .visit = screen_member, .context = &screen }, err);
    if (result != ZIP_OTHER_METHOD)
        return result;
    /* The streaming ZIP reader loses file modes, which only the central directory holds. */
    struct archive *archive = memory_check(archive_read_new());
    archive_read_support_format_zip_seekable(archive);
    return walk(archive, archive_read_open_fd(archive, fd, STREAM_CHUNK_BYTES), visitor, err);
}
