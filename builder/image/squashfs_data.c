#include "image/squashfs_data.h"

#include "image/content.h"
#include "parallel/ordered_blocks.h"

enum {
    STORED_PLAIN = 1 << 24
};

struct packer {
    struct squashfs_data *data;
    struct nodes nodes;
    size_t next;
    struct map by_content; /* Equal files are stored once. */
    struct content_reader reader;
    struct squashfs_place *reading;
    struct buffer fragment;
};

/* A block without a subject is a fragment. */
static int hand_over_fragment(struct packer *packer, struct block *block)
{
    struct buffer empty = block->in;
    block->in = packer->fragment;
    block->subject = NULL;
    packer->fragment = empty;
    packer->data->fragment_count++;
    return 1;
}

static int start_file(struct packer *packer, const struct node *node, struct error *err)
{
    struct squashfs_data *data = packer->data;
    struct arena *arena = data->tree->arena;
    const struct content *content = node->content;
    const char *key =
        content->sha256 ? content->sha256 : arena_format(arena, "%p", (const void *)content);
    struct squashfs_place *place = map_get(&packer->by_content, key);
    bool is_new = !place;
    if (is_new) {
        place = arena_alloc(arena, sizeof(*place));
        place->fragment = UINT32_MAX;
        map_put(arena, &packer->by_content, key, place);
    }
    map_put(arena, &data->places, node->path, place);
    if (!is_new || content->size_bytes == 0)
        return 0;
    if (content_start(&packer->reader, content, err) < 0)
        return -1;
    if (content->size_bytes >= SQUASHFS_BLOCK_BYTES) {
        place->block_sizes =
            arena_alloc(arena, (content->size_bytes / SQUASHFS_BLOCK_BYTES + 1) * sizeof(uint32_t));
        packer->reading = place;
        return 0;
    }
    place->fragment = data->fragment_count;
    place->fragment_offset = (uint32_t)packer->fragment.size;
    return content_read(&packer->reader, SQUASHFS_BLOCK_BYTES, &packer->fragment, err);
}

static int fill(void *context, struct block *block, struct error *err)
{
    struct packer *packer = context;
    while (!packer->reader.left_bytes) {
        if (packer->next == packer->nodes.count)
            return packer->fragment.size ? hand_over_fragment(packer, block) : 0;
        const struct node *node = packer->nodes.items[packer->next];
        uint64_t size = node->type == NODE_FILE ? node->content->size_bytes : 0;
        if (size < SQUASHFS_BLOCK_BYTES && packer->fragment.size + size > SQUASHFS_BLOCK_BYTES)
            return hand_over_fragment(packer, block);
        packer->next++;
        if (node->type == NODE_FILE && start_file(packer, node, err) < 0)
            return -1;
    }
    block->subject = packer->reading;
    return content_read(&packer->reader, SQUASHFS_BLOCK_BYTES, &block->in, err) < 0 ? -1 : 1;
}

static void work(void *context, struct block *block)
{
    compress_block(((struct packer *)context)->data->compression,
                   (struct bytes){ block->in.data, block->in.size }, &block->out);
}

static int drain(void *context, struct block *block, struct error *err)
{
    struct squashfs_data *data = ((struct packer *)context)->data;
    struct squashfs_place *place = block->subject;
    const struct buffer *stored = block->out.size < block->in.size ? &block->out : &block->in;
    uint32_t size = (uint32_t)stored->size | (stored == &block->in ? STORED_PLAIN : 0);
    uint64_t start = data->out->position - data->origin;
    if (place) {
        place->start = place->block_count ? place->start : start;
        place->block_sizes[place->block_count++] = size;
    } else {
        buffer_add_number(&data->fragments, start, 8);
        buffer_add_number(&data->fragments, size, 8);
    }
    return sink_write(data->out, stored->data, stored->size, err);
}

int squashfs_write_data(struct squashfs_data *data, size_t jobs, struct error *err)
{
    struct packer packer = { data, .nodes = tree_list(data->tree, LAYER_ALL) };
    int result = ordered_blocks_run(jobs, (struct block_steps){ fill, work, drain, &packer }, err);
    content_finish(&packer.reader);
    buffer_free(&packer.fragment);
    return result;
}
