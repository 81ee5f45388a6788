#include "image/tar.h"

#include "image/content.h"

enum {
    NAME_BYTES = 100
};

static const char zeros[2 * TAR_BLOCK_BYTES];

struct header {
    char name[NAME_BYTES], mode[8], uid[8], gid[8], size[12], time[12], checksum[8], type,
        link[NAME_BYTES], magic[8], rest[247];
};

struct member {
    const char *name, *link;
    char type;
    unsigned mode;
    uint64_t size_bytes, owner;
};

static void add_padding(struct buffer *out, uint64_t size_bytes)
{
    buffer_add(out, zeros, -size_bytes % TAR_BLOCK_BYTES);
}

/* A number is in octal if it fits, and otherwise in binary, with the field's first bit set. */
static void put_number(char *field, size_t size, uint64_t number)
{
    bool is_octal = number >> 3 * (size - 1) == 0;
    field[size - 1] = '\0';
    for (size_t i = size - is_octal; i > 0; i--, number >>= is_octal ? 3 : 8)
        field[i - 1] = (char)(is_octal ? '0' + number % 8 : i == 1 ? 0x80 : number % 256);
}

static void add_block(struct buffer *out, struct member member)
{
    struct header header = { .type = member.type };
    memcpy(header.name, member.name, strnlen(member.name, NAME_BYTES));
    memcpy(header.link, member.link, strnlen(member.link, NAME_BYTES));
    memcpy(header.magic, "ustar\00000", sizeof(header.magic));
    put_number(header.mode, sizeof(header.mode), member.mode);
    put_number(header.uid, sizeof(header.uid), member.owner);
    put_number(header.gid, sizeof(header.gid), member.owner);
    put_number(header.size, sizeof(header.size), member.size_bytes);
    put_number(header.time, sizeof(header.time), IMAGE_TIME);
    memset(header.checksum, ' ', sizeof(header.checksum));
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof(header); i++)
        sum += ((unsigned char *)&header)[i];
    put_number(header.checksum, sizeof(header.checksum) - 1, sum);
    buffer_add(out, &header, sizeof(header));
}

/* A record starts with its own length, in which those digits count too. */
static void add_long_name(struct buffer *records, const char *key, const char *value)
{
    size_t rest = strlen(key) + strlen(value) + 3, length = rest;
    if (strlen(value) <= NAME_BYTES)
        return;
    while (length != rest + (size_t)snprintf(NULL, 0, "%zu", length))
        length++;
    buffer_format(records, "%zu %s=%s\n", length, key, value);
}

static void add_header(struct buffer *out, struct member member)
{
    auto_buffer struct buffer records = { 0 };
    add_long_name(&records, "path", member.name);
    add_long_name(&records, "linkpath", member.link);
    if (records.size) {
        add_block(out, (struct member){ "PaxHeader", "", 'x', 0644, records.size, 0 });
        buffer_add(out, records.data, records.size);
        add_padding(out, records.size);
    }
    add_block(out, member);
}

void tar_add_ownerless_header(struct buffer *out, const char *path, uint64_t size_bytes)
{
    bool is_folder = text_ends(path, "/");
    add_header(out, (struct member){ path, "", is_folder ? '5' : '0', is_folder ? 0755 : 0644,
                                     size_bytes, UINT32_MAX });
}

struct writer {
    const struct tar_job *job;
    struct arena *arena;
    size_t next;
    struct content_reader reader;
    struct map written; /* It maps content to its first node. */
    struct buffer pending;
    struct bytes unread; /* This is the rest of `pending`. */
};

static int start_node(struct writer *writer, const struct node *node, struct error *err)
{
    auto_free char *name = text_format("%s%s", node->path, node->type == NODE_FOLDER ? "/" : "");
    struct member member = { name, "", '5', node->mode, 0, 0 };
    if (node->type == NODE_LINK)
        member = (struct member){ name, node->link, '2', 0777, 0, 0 };
    if (node->type == NODE_FILE) {
        const char *key = arena_format(writer->arena, "%p", (const void *)node->content);
        const struct node *first = map_get(&writer->written, key);
        member = first ? (struct member){ name, first->path, '1', node->mode, 0, 0 }
                       : (struct member){ name, "", '0', node->mode, node->content->size_bytes, 0 };
        map_put(writer->arena, &writer->written, key, first ? first : node);
        if (!first && content_start(&writer->reader, node->content, err) < 0)
            return -1;
    }
    add_header(&writer->pending, member);
    return 0;
}

static int produce(struct writer *writer, struct error *err)
{
    const struct nodes *nodes = &writer->job->nodes;
    if (writer->reader.left_bytes) {
        if (content_read(&writer->reader, STREAM_CHUNK_BYTES, &writer->pending, err) < 0)
            return -1;
        if (!writer->reader.left_bytes)
            add_padding(&writer->pending, writer->reader.content->size_bytes);
        return 0;
    }
    size_t index = writer->next++;
    if (index == nodes->count)
        buffer_add(&writer->pending, zeros, sizeof(zeros));
    return index < nodes->count ? start_node(writer, nodes->items[index], err) : 0;
}

static ssize_t read_archive(void *context, void *data, size_t size, struct error *err)
{
    struct writer *writer = context;
    if (writer->unread.size == 0) {
        writer->pending.size = 0;
        if (produce(writer, err) < 0)
            return -1;
        writer->unread = (struct bytes){ writer->pending.data, writer->pending.size };
        if (writer->job->plain)
            hash_add(writer->job->plain, writer->unread.data, writer->unread.size);
    }
    return stream_of_bytes(&writer->unread).read(&writer->unread, data, size, err);
}

int tar_write(const struct tar_job *job, struct sink *out, struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct writer writer = { job, .arena = arena };
    int result = compress_stream(job->compression, job->jobs,
                                 (struct stream){ read_archive, &writer }, out, err);
    content_finish(&writer.reader);
    buffer_free(&writer.pending);
    return result;
}
