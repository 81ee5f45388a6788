/* A SIF file has a header, a table of descriptors, the root file system and its description. */

#include "image/image.h"
#include "image/recognise.h"
#include "image/squashfs.h"

enum {
    TABLE_OFFSET = 4096,
    DESCRIPTOR_COUNT = 48, /* The unused ones leave room for signatures and overlays. */
    DESCRIPTOR_BYTES = 585,
    DATA_OFFSET = TABLE_OFFSET + DESCRIPTOR_COUNT * DESCRIPTOR_BYTES,
    PARTITION_OFFSET = 32768,
    TYPE_PARTITION = 0x4004,
    TYPE_JSON = 0x4006,
    PARTITION_SQUASHFS = 1,
    PARTITION_PRIMARY_SYSTEM = 2
};

#define FIRST_GROUP 0xf0000001U

static void add_text(struct buffer *out, const char *text, size_t size)
{
    buffer_add(out, text, strlen(text));
    buffer_add_number(out, 0, size - strlen(text));
}

static void add_numbers(struct buffer *out, const uint64_t *numbers, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        buffer_add_number(out, numbers[i], size);
}

/* The UUID comes from the content. Version 8 marks one whose bits its maker chose. */
static void add_uuid(struct buffer *out, const struct digest *digest)
{
    for (size_t i = 0; i < 16; i++) {
        unsigned long byte =
            strtoul((char[]){ digest->hex[2 * i], digest->hex[2 * i + 1], 0 }, NULL, 16);
        buffer_add_number(out,
                          i == 6   ? 0x80 | (byte & 0x0f)
                          : i == 8 ? 0x80 | (byte & 0x3f)
                                   : byte,
                          1);
    }
}

struct part {
    uint32_t type;
    const char *name;
    uint64_t offset, size_bytes;
};

static void add_descriptor(struct buffer *out, const char *architecture, uint64_t id,
                           uint64_t previous_end, struct part part)
{
    size_t end = out->size + DESCRIPTOR_BYTES;
    buffer_add_number(out, part.type, 4);
    buffer_add_number(out, true, 1);
    const uint64_t identity[] = { id, FIRST_GROUP, 0 };
    add_numbers(out, identity, COUNT_OF(identity), 4);
    const uint64_t place[] = { part.offset,
                               part.size_bytes,
                               part.offset + part.size_bytes - previous_end,
                               IMAGE_TIME,
                               IMAGE_TIME,
                               0,
                               0 };
    add_numbers(out, place, COUNT_OF(place), 8);
    add_text(out, part.name, 128);
    if (part.type == TYPE_PARTITION) {
        const uint64_t partition[] = { PARTITION_SQUASHFS, PARTITION_PRIMARY_SYSTEM };
        add_numbers(out, partition, COUNT_OF(partition), 4);
        add_text(out, architecture, 3);
    }
    buffer_add_number(out, 0, end - out->size);
}

static void describe(struct buffer *out, const char *architecture, uint64_t root_end, uint64_t end,
                     const struct digest *digest)
{
    add_text(out, "#!/usr/bin/env run-singularity\n", 32);
    add_text(out, "SIF_MAGIC", 10);
    add_text(out, "01", 3);
    add_text(out, architecture, 3);
    add_uuid(out, digest);
    const uint64_t layout[] = { IMAGE_TIME,       IMAGE_TIME,       DESCRIPTOR_COUNT - 2,
                                DESCRIPTOR_COUNT, TABLE_OFFSET,     DATA_OFFSET - TABLE_OFFSET,
                                DATA_OFFSET,      end - DATA_OFFSET };
    add_numbers(out, layout, COUNT_OF(layout), 8);
    buffer_add_number(out, 0, TABLE_OFFSET - out->size);
    add_descriptor(
        out, architecture, 1, DATA_OFFSET,
        (struct part){ TYPE_PARTITION, "", PARTITION_OFFSET, root_end - PARTITION_OFFSET });
    add_descriptor(out, architecture, 2, root_end,
                   (struct part){ TYPE_JSON, "inspect-metadata.json", root_end, end - root_end });
}

/* `apptainer inspect` shows this, and would otherwise have to mount the image. */
static const char *describe_for_inspect(const struct image *image)
{
    struct json *document = json_new(image->arena);
    struct json *attributes = json_add_object(json_add_object(document, "data"), "attributes");
    if (tree_find(&image->tree, IMAGE_BUNDLE)) {
        image_add_labels(image, json_add_object(attributes, "labels"));
        json_add_text(json_add_object(attributes, "environment"),
                      "/.singularity.d/env/80-tfbundle.sh", image_environment_script(image));
        json_add_text(attributes, "runscript", image_run_script(image));
    }
    json_add_text(document, "type", "container");
    return json_print_compact(image->arena, document);
}

int sif_write(struct image *image, struct sink *out, struct error *err)
{
    static const char room[PARTITION_OFFSET];
    auto_hash struct hash *hash = hash_new();
    auto_buffer struct buffer head = { 0 };
    out->hash = hash;
    bool failed = sink_write(out, room, sizeof(room), err) < 0 ||
                  squashfs_write(&image->tree, image->compression, image->jobs, out, err) < 0;
    out->hash = NULL;
    uint64_t root_end = out->position;
    const char *metadata = describe_for_inspect(image);
    if (failed || sink_write(out, metadata, strlen(metadata), err) < 0)
        return -1;
    struct digest digest = hash_finish(hash);
    describe(&head, image->bundle->platform->sif_architecture, root_end, out->position, &digest);
    return sink_patch(out, 0, &head, err);
}

/* Apptainer writes the time into the header when it adds a signature or an overlay. */
bool sif_is_ours(const char *path)
{
    struct {
        char start[64];
        uint64_t created, modified, free_descriptors, descriptors, table[2], data, data_bytes;
    } head;
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read(fd, &head, sizeof(head)) == sizeof(head) && head.created == IMAGE_TIME &&
           head.modified == IMAGE_TIME && head.free_descriptors == DESCRIPTOR_COUNT - 2 &&
           head.data + head.data_bytes == (uint64_t)file_size(path);
}
