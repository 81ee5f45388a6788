/* This writes an OCI image layout as one tar file. */
#include <ctype.h>

#include "image/image.h"
#include "image/tar.h"

#define MEDIA "application/vnd.oci.image."
#define CREATED "1980-01-01T00:00:00Z"

struct blob {
    struct digest digest;
    uint64_t size_bytes;
};

static const char *path_of(struct arena *arena, const struct blob *blob)
{
    return arena_format(arena, "blobs/sha256/%s", blob->digest.hex);
}

static struct json *add_descriptor(struct arena *arena, struct json *parent, const char *key,
                                   const char *type, const struct blob *blob)
{
    struct json *descriptor = json_add_object(parent, key);
    json_add_text(descriptor, "mediaType", type);
    json_add_text(descriptor, "digest", arena_format(arena, "sha256:%s", blob->digest.hex));
    json_add_count(descriptor, "size", blob->size_bytes);
    return descriptor;
}

/* Without a `path` the text is a blob, named by its hash. */
static int write_text(struct arena *arena, struct sink *out, const char *path, const char *text,
                      struct blob *blob, struct error *err)
{
    auto_buffer struct buffer member = { 0 };
    *blob = (struct blob){ hash_bytes(text, strlen(text)), strlen(text) };
    tar_add_ownerless_header(&member, path ? path : path_of(arena, blob), blob->size_bytes);
    buffer_add(&member, text, blob->size_bytes);
    if (sink_write(out, member.data, member.size, err) < 0)
        return -1;
    return sink_pad(out, TAR_BLOCK_BYTES, err);
}

/* The layer's name and size are known only afterwards, so its header is written last. */
static int write_layer(const struct image *image, struct nodes nodes, struct sink *out,
                       struct blob *blob, struct digest *plain_digest, struct error *err)
{
    static const char room[TAR_BLOCK_BYTES];
    auto_hash struct hash *plain = hash_new(), *packed = hash_new();
    auto_buffer struct buffer header = { 0 };
    uint64_t start = out->position;
    if (sink_write(out, room, sizeof(room), err) < 0)
        return -1;
    out->hash = packed;
    int result =
        tar_write(&(struct tar_job){ nodes, image->compression, image->jobs, plain }, out, err);
    out->hash = NULL;
    *blob = (struct blob){ hash_finish(packed), out->position - start - sizeof(room) };
    *plain_digest = hash_finish(plain);
    tar_add_ownerless_header(&header, path_of(image->arena, blob), blob->size_bytes);
    if (result < 0 || sink_pad(out, TAR_BLOCK_BYTES, err) < 0)
        return -1;
    return sink_patch(out, start, &header, err);
}

static struct json *start_config(const struct image *image)
{
    struct arena *arena = image->arena;
    struct json *config = json_new(arena);
    json_add_text(config, "created", CREATED);
    json_add_text(config, "architecture", image->bundle->platform->oci_architecture);
    json_add_text(config, "os", "linux");
    struct json *run = json_add_object(config, "config");
    struct texts variables = image_environment(image);
    /* NVIDIA's runtime and Enroot's hook bring in the driver only when these ask for it. */
    const char *inherited = texts_join(arena, &variables, "\n");
    if (!strstr(inherited, "NVIDIA_VISIBLE_DEVICES="))
        LIST_ADD(arena, &variables, "NVIDIA_VISIBLE_DEVICES=all");
    if (!strstr(inherited, "NVIDIA_DRIVER_CAPABILITIES="))
        LIST_ADD(arena, &variables, "NVIDIA_DRIVER_CAPABILITIES=compute,utility");
    json_add_texts(run, "Env", &variables);
    json_add_text(json_add_array(run, "Cmd"), NULL, image_command(image));
    image_add_labels(image, json_add_object(run, "Labels"));
    return config;
}

/* Registries want lower-case words with single separators. */
static const char *repository_of(const struct image *image)
{
    auto_buffer struct buffer name = { 0 };
    for (const char *at = image->bundle->name, *gap = NULL; *at; at++) {
        if (!isalnum((unsigned char)*at) || !isascii(*at)) {
            gap = at;
            continue;
        }
        buffer_format(&name, "%s%c",
                      !gap || !name.size ? ""
                      : *gap == '.'      ? "."
                                         : "-",
                      tolower(*at));
        gap = NULL;
    }
    return arena_format(image->arena, "localhost/%s:%s", name.size ? name.data : "tfbundle",
                        image->bundle->id);
}

static int write_layers(struct image *image, struct json *config, struct json *manifest,
                        struct texts *paths, struct sink *out, struct error *err)
{
    static const struct {
        enum layer layer;
        const char *comment;
    } layers[] = { { LAYER_BASE, "base" },
                   { LAYER_CUDA, "CUDA and cuDNN" },
                   { LAYER_BUNDLE, "Python and the framework" } };
    struct arena *arena = image->arena;
    struct json *root = json_add_object(config, "rootfs"),
                *history = json_add_array(config, "history");
    json_add_text(root, "type", "layers");
    struct json *plain_ids = json_add_array(root, "diff_ids"),
                *descriptors = json_add_array(manifest, "layers");
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        struct nodes nodes = tree_list(&image->tree, layers[i].layer);
        struct blob blob;
        struct digest plain;
        if (nodes.count == 0)
            continue;
        if (write_layer(image, nodes, out, &blob, &plain, err) < 0)
            return -1;
        json_add_text(plain_ids, NULL, arena_format(arena, "sha256:%s", plain.hex));
        add_descriptor(arena, descriptors, NULL,
                       image->compression == COMPRESSION_ZSTD ? MEDIA "layer.v1.tar+zstd"
                                                              : MEDIA "layer.v1.tar+gzip",
                       &blob);
        struct json *step = json_add_object(history, NULL);
        json_add_text(step, "created", CREATED);
        json_add_text(step, "created_by", arena_format(arena, "tfbundle: %s", layers[i].comment));
        LIST_ADD(arena, paths, path_of(arena, &blob));
    }
    return 0;
}

static struct json *start_document(struct arena *arena, const char *type)
{
    struct json *document = json_new(arena);
    json_add_count(document, "schemaVersion", 2);
    json_add_text(document, "mediaType", type);
    return document;
}

/* `docker load` needs this description in releases that do not know OCI. */
static const char *describe_for_docker(const struct image *image, const struct blob *config,
                                       const struct texts *layer_paths)
{
    struct json *entry = json_new(image->arena);
    json_add_text(entry, "Config", path_of(image->arena, config));
    json_add_text(json_add_array(entry, "RepoTags"), NULL, repository_of(image));
    json_add_texts(entry, "Layers", layer_paths);
    return arena_format(image->arena, "[%s]", json_print_compact(image->arena, entry));
}

int oci_write(struct image *image, struct sink *out, struct error *err)
{
    static const char end[2 * TAR_BLOCK_BYTES];
    struct arena *arena = image->arena;
    struct json *config = start_config(image),
                *manifest = start_document(arena, MEDIA "manifest.v1+json"),
                *index = start_document(arena, MEDIA "index.v1+json");
    struct texts layer_paths = { 0 };
    struct blob config_blob, blob;
    if (write_text(arena, out, "oci-layout", "{\"imageLayoutVersion\":\"1.0.0\"}", &blob, err) <
            0 ||
        write_text(arena, out, "blobs/", "", &blob, err) < 0 ||
        write_text(arena, out, "blobs/sha256/", "", &blob, err) < 0 ||
        write_layers(image, config, manifest, &layer_paths, out, err) < 0 ||
        write_text(arena, out, NULL, json_print_compact(arena, config), &config_blob, err) < 0)
        return -1;
    add_descriptor(arena, manifest, "config", MEDIA "config.v1+json", &config_blob);
    if (write_text(arena, out, NULL, json_print_compact(arena, manifest), &blob, err) < 0)
        return -1;
    struct json *descriptor = add_descriptor(arena, json_add_array(index, "manifests"), NULL,
                                             MEDIA "manifest.v1+json", &blob);
    json_add_text(json_add_object(descriptor, "annotations"), "org.opencontainers.image.ref.name",
                  repository_of(image));
    if (write_text(arena, out, "index.json", json_print_compact(arena, index), &blob, err) < 0 ||
        write_text(arena, out, "manifest.json",
                   describe_for_docker(image, &config_blob, &layer_paths), &blob, err) < 0)
        return -1;
    return sink_write(out, end, sizeof(end), err);
}
