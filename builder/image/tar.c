#include "image/tar.h"

#include "image/content.h"

static const char zeros[2 * TAR_BLOCK_BYTES];

void tar_add_ownerless_header(struct buffer *out, const char *path, uint64_t size_bytes)
{
    bool is_folder = text_ends(path, "/");
    tar_header_add(out, (struct tar_member){ path, "", is_folder ? '5' : '0',
                                             is_folder ? 0755 : 0644, size_bytes, UINT32_MAX });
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
    struct tar_member member = { name, "", '5', node->mode, 0, 0 };
    if (node->type == NODE_LINK)
        member = (struct tar_member){ name, node->link, '2', 0777, 0, 0 };
    if (node->type == NODE_FILE) {
        const char *key = arena_format(writer->arena, "%p", (const void *)node->content);
        const struct node *first = map_get(&writer->written, key);
        member =
            first ? (struct tar_member){ name, first->path, '1', node->mode, 0, 0 }
                  : (struct tar_member){ name, "", '0', node->mode, node->content->size_bytes, 0 };
        map_put(writer->arena, &writer->written, key, first ? first : node);
        if (!first && content_start(&writer->reader, node->content, err) < 0)
            return -1;
    }
    tar_header_add(&writer->pending, member);
    return 0;
}

static int produce(struct writer *writer, struct error *err)
{
    const struct nodes *nodes = &writer->job->nodes;
    if (writer->reader.left_bytes) {
        if (content_read(&writer->reader, STREAM_CHUNK_BYTES, &writer->pending, err) < 0)
            return -1;
        if (!writer->reader.left_bytes)
            tar_header_add_padding(&writer->pending, writer->reader.content->size_bytes);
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
