/* The layout is: superblock, data, inodes, directories, fragment table, owner table. */
#include "image/squashfs.h"

#include "image/recognise.h"
#include "image/squashfs_data.h"

enum {

    TABLE_BLOCK_BYTES = 8192,
    TABLE_STORED_PLAIN = 0x8000,
    RUN_LIMIT = 256,
    FLAG_DEDUPLICATED = 0x40,
    FLAG_NO_XATTRS = 0x200,
    INODE_FOLDER = 1,
    INODE_FILE = 2,
    INODE_LINK = 3,
    INODE_LARGE = 7 /* Adding this to the first two gives their forms for any size. */
};

/* A table is compressed in blocks of 8 KiB. */
struct table {
    enum compression compression;
    struct buffer stored, open, starts;
};

/* A spot is a block's start among the stored bytes, and a place within the unpacked block. */
struct spot {
    uint32_t block, offset;
};

struct inode {
    const struct node *node;
    uint32_t number;
    struct spot spot;
};

struct writer {
    struct squashfs_data data;
    struct table inodes, folders;
    uint32_t inode_count;
};

struct field {
    uint64_t value;
    size_t size;
};

static void add_fields(struct buffer *out, const struct field *fields)
{
    for (; fields->size; fields++)
        buffer_add_number(out, fields->value, fields->size);
}
#define ADD_FIELDS(out, ...) add_fields(out, (const struct field[]){ __VA_ARGS__, { 0, 0 } })

/* Stores every full block of `open`, and with `all` the rest too. */
static void table_store(struct table *table, bool all)
{
    size_t done = 0;
    while (table->open.size - done >= (all ? 1 : TABLE_BLOCK_BYTES)) {
        size_t left = table->open.size - done;
        struct bytes plain = { table->open.data + done,
                               left < TABLE_BLOCK_BYTES ? left : TABLE_BLOCK_BYTES };
        auto_buffer struct buffer packed = { 0 };
        compress_block(table->compression, plain, &packed);
        bool shrank = packed.size < plain.size;
        buffer_add(&table->starts, &table->stored.size, sizeof(size_t));
        buffer_add_number(&table->stored, shrank ? packed.size : plain.size | TABLE_STORED_PLAIN,
                          2);
        buffer_add(&table->stored, shrank ? packed.data : plain.data,
                   shrank ? packed.size : plain.size);
        done += plain.size;
    }
    if (done)
        memmove(table->open.data, table->open.data + done, table->open.size -= done);
}

static struct spot table_end(struct table *table)
{
    table_store(table, false);
    return (struct spot){ (uint32_t)table->stored.size, (uint32_t)table->open.size };
}

static void table_free(struct table *table)
{
    buffer_free(&table->stored);
    buffer_free(&table->open);
    buffer_free(&table->starts);
}

static unsigned kind_of(const struct node *node)
{
    return node->type == NODE_FOLDER ? INODE_FOLDER
           : node->type == NODE_FILE ? INODE_FILE
                                     : INODE_LINK;
}

static struct buffer *start_inode(struct writer *writer, struct inode *inode)
{
    const struct node *node = inode->node;
    bool is_link = node->type == NODE_LINK;
    inode->spot = table_end(&writer->inodes);
    ADD_FIELDS(&writer->inodes.open, { kind_of(node) + (is_link ? 0 : INODE_LARGE), 2 },
               { is_link ? 0777 : node->mode, 2 }, { 0, 4 } /* owner and group */,
               { IMAGE_TIME, 4 }, { inode->number, 4 });
    return &writer->inodes.open;
}

static void add_leaf(struct writer *writer, struct inode *inode)
{
    const struct node *node = inode->node;
    struct buffer *out = start_inode(writer, inode);
    if (node->type == NODE_LINK) {
        ADD_FIELDS(out, { 1, 4 } /* links */, { strlen(node->link), 4 });
        buffer_add(out, node->link, strlen(node->link));
        return;
    }
    const struct squashfs_place *place = map_get(&writer->data.places, node->path);
    ADD_FIELDS(out, { place->start, 8 }, { node->content->size_bytes, 8 }, { 0, 8 } /* sparse */,
               { 1, 4 } /* links */, { place->fragment, 4 }, { place->fragment_offset, 4 },
               { UINT32_MAX, 4 } /* xattrs */);
    for (size_t i = 0; i < place->block_count; i++)
        buffer_add_number(out, place->block_sizes[i], 4);
}

/* Entries come in runs whose inodes share a block. Returns the listing's size. */
static size_t add_listing(struct buffer *out, const struct inode *children, size_t count)
{
    size_t before = out->size;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && end - first < RUN_LIMIT &&
               children[end].spot.block == children[first].spot.block)
            end++;
        ADD_FIELDS(out, { end - first - 1, 4 }, { children[first].spot.block, 4 },
                   { children[first].number, 4 });
        for (size_t i = first; i < end; i++) {
            const char *name = path_base(children[i].node->path);
            ADD_FIELDS(out, { children[i].spot.offset, 2 }, { i - first, 2 },
                       { kind_of(children[i].node), 2 }, { strlen(name) - 1, 2 });
            buffer_add(out, name, strlen(name));
        }
    }
    return out->size - before;
}

/* A listing says where its children's inodes are, so those come first. */
static void add_folder(struct writer *writer, struct inode *folder, uint32_t parent_number)
{
    struct nodes nodes = tree_children(writer->data.tree, folder->node);
    auto_free struct inode *children = memory_check(calloc(nodes.count + 1, sizeof(*children)));
    uint32_t links = 2;
    for (size_t i = 0; i < nodes.count; i++)
        children[i] = (struct inode){ nodes.items[i], .number = ++writer->inode_count };
    for (size_t i = 0; i < nodes.count; i++) {
        if (children[i].node->type == NODE_FOLDER) {
            links++;
            add_folder(writer, &children[i], folder->number);
        }
    }
    for (size_t i = 0; i < nodes.count; i++) {
        if (children[i].node->type != NODE_FOLDER)
            add_leaf(writer, &children[i]);
    }
    struct spot listing = table_end(&writer->folders);
    size_t size = add_listing(&writer->folders.open, children, nodes.count);
    /* The size counts "." and ".." as three bytes. The root's parent is one past the last inode. */
    ADD_FIELDS(start_inode(writer, folder), { links, 4 }, { size + 3, 4 }, { listing.block, 4 },
               { parent_number ? parent_number : writer->inode_count + 1, 4 },
               { 0, 2 } /* indexes */, { listing.offset, 2 }, { UINT32_MAX, 4 } /* xattrs */);
}

/* `*start` is where the superblock points: at the table, or at the index that follows it. */
static int write_table(const struct squashfs_data *data, struct table *table, bool indexed,
                       uint64_t *start, struct error *err)
{
    uint64_t first = data->out->position - data->origin;
    table_store(table, true);
    *start = first + (indexed ? table->stored.size : 0);
    for (size_t i = 0; indexed && i < table->starts.size / sizeof(size_t); i++)
        buffer_add_number(&table->stored, first + ((size_t *)table->starts.data)[i], 8);
    return sink_write(data->out, table->stored.data, table->stored.size, err);
}

static int write_tables(struct writer *writer, struct error *err)
{
    struct squashfs_data *data = &writer->data;
    struct inode root = { tree_follow(data->tree, ""), .number = ++writer->inode_count };
    add_folder(writer, &root, 0);
    __attribute__((cleanup(table_free))) struct table fragments = { .compression =
                                                                        data->compression },
                                                      owners = fragments;
    buffer_add(&fragments.open, data->fragments.data, data->fragments.size);
    buffer_add_number(&owners.open, 0, 4);
    uint64_t inodes_at = 0, folders_at = 0, fragments_at = 0, owners_at = 0;
    if (write_table(data, &writer->inodes, false, &inodes_at, err) < 0 ||
        write_table(data, &writer->folders, false, &folders_at, err) < 0 ||
        write_table(data, &fragments, true, &fragments_at, err) < 0 ||
        write_table(data, &owners, true, &owners_at, err) < 0)
        return -1;
    auto_buffer struct buffer super = { 0 };
    buffer_format(&super, "hsqs");
    ADD_FIELDS(&super, { writer->inode_count, 4 }, { IMAGE_TIME, 4 }, { SQUASHFS_BLOCK_BYTES, 4 },
               { data->fragment_count, 4 }, { data->compression == COMPRESSION_ZSTD ? 6 : 1, 2 },
               { SQUASHFS_BLOCK_BITS, 2 }, { FLAG_DEDUPLICATED | FLAG_NO_XATTRS, 2 },
               { 1, 2 } /* owners */, { 4, 4 } /* version 4.0 */,
               { (uint64_t)root.spot.block << 16 | root.spot.offset, 8 },
               { data->out->position - data->origin, 8 }, { owners_at, 8 },
               { UINT64_MAX, 8 } /* xattrs */, { inodes_at, 8 }, { folders_at, 8 },
               { fragments_at, 8 }, { UINT64_MAX, 8 } /* NFS's table */);
    if (sink_pad(data->out, 4096, err) < 0)
        return -1;
    return sink_patch(data->out, data->origin, &super, err);
}

int squashfs_write(const struct tree *tree, enum compression compression, size_t jobs,
                   struct sink *out, struct error *err)
{
    static const char room[SQUASHFS_SUPERBLOCK_BYTES];
    struct writer writer = { { tree, compression, out, .origin = out->position },
                             { .compression = compression },
                             { .compression = compression },
                             0 };
    bool failed = sink_write(out, room, sizeof(room), err) < 0 ||
                  squashfs_write_data(&writer.data, jobs, err) < 0 ||
                  write_tables(&writer, err) < 0;
    table_free(&writer.inodes);
    table_free(&writer.folders);
    buffer_free(&writer.data.fragments);
    return failed ? -1 : 0;
}

/* Looks for our own program's name in the table of directories, which lies from `start` to before
 * `end`. */
static bool has_our_names(int fd, enum compression compression, uint64_t start, uint64_t end)
{
    static const char name[] = "tfbundle-run";
    auto_buffer struct buffer table = { 0 };
    char stored[TABLE_BLOCK_BYTES];
    for (uint16_t header = 0; start < end && pread(fd, &header, 2, (off_t)start) == 2;) {
        struct bytes block = { stored, header & (TABLE_STORED_PLAIN - 1) };
        if (block.size > sizeof(stored) ||
            pread(fd, stored, block.size, (off_t)start + 2) != (ssize_t)block.size)
            break;
        if (header & TABLE_STORED_PLAIN)
            buffer_add(&table, block.data, block.size);
        else if (!compress_undo_block(compression, block, TABLE_BLOCK_BYTES, &table))
            break;
        start += 2 + block.size;
    }
    return memmem(buffer_text(&table), table.size, name, strlen(name));
}

/* A squashfs has no checksum, and no program edits one in place. mksquashfs can add to one, and
 * then writes its own time, flags and tables. */
bool squashfs_is_ours(const char *path)
{
    struct {
        char magic[4];
        uint32_t inode_count, time, block_bytes, fragment_count;
        uint16_t compression, block_bits, flags, owner_count;
        uint32_t version;
        uint64_t root, used_bytes, owners, xattrs, inodes, folders, fragments, nfs_table;
    } super;
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read(fd, &super, sizeof(super)) == SQUASHFS_SUPERBLOCK_BYTES &&
           memcmp(super.magic, "hsqs", sizeof(super.magic)) == 0 && super.time == IMAGE_TIME &&
           super.block_bytes == SQUASHFS_BLOCK_BYTES &&
           super.flags == (FLAG_DEDUPLICATED | FLAG_NO_XATTRS) && super.owner_count == 1 &&
           super.xattrs == UINT64_MAX && super.nfs_table == UINT64_MAX &&
           (uint64_t)file_size(path) == super.used_bytes + -super.used_bytes % 4096 &&
           has_our_names(fd, super.compression == 6 ? COMPRESSION_ZSTD : COMPRESSION_GZIP,
                         super.folders, super.fragments);
}
