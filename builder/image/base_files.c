/* This reads a user's own base. An archive's files are never unpacked under their names: their
 * bytes go into one spool file, so no name or link in the archive can reach anything on the
 * host. */

#include "formats/reader.h"
#include "image/content.h"
#include "image/image.h"

#define SPOOL "spool"
#define WHITEOUT ".wh."

enum {
    DOCUMENT_LIMIT_BYTES = 4 << 20,
    INDEX_DEPTH_LIMIT = 4
};

struct unpack {
    struct image *image;
    struct tree *tree;
    struct sink spool;
    struct map fresh; /* This layer has brought these paths and their directories. */
};

/* A layer hides what lower ones hold, and never its own files. */
static void hide_lower(struct unpack *unpack, const struct node *node)
{
    if (node && *node->path && !map_get(&unpack->fresh, node->path)) {
        tree_remove(unpack->tree, node->path);
        return;
    }
    struct nodes children = node ? tree_children(unpack->tree, node) : (struct nodes){ 0 };
    LIST_EACH (child, &children)
        hide_lower(unpack, child);
}

static void note_fresh(struct unpack *unpack, const char *path)
{
    struct arena *arena = unpack->tree->arena;
    for (; *path && !map_get(&unpack->fresh, path); path = path_parent(arena, path))
        map_put(arena, &unpack->fresh, path, path);
}

static void apply_whiteout(struct unpack *unpack, const char *name)
{
    struct arena *arena = unpack->tree->arena;
    const char *hidden = text_after(path_base(name), WHITEOUT);
    const struct node *folder = tree_follow(unpack->tree, path_parent(arena, name));
    if (folder && text_equal(hidden, WHITEOUT ".opq")) {
        note_fresh(unpack, folder->path);
        hide_lower(unpack, folder);
    } else if (folder && *hidden) {
        hide_lower(unpack, tree_find(unpack->tree, arena_format(arena, "%s%s%s", folder->path,
                                                                *folder->path ? "/" : "", hidden)));
    }
}

static int visit_member(void *context, const struct member *member, struct error *err)
{
    struct unpack *unpack = context;
    struct tree *tree = unpack->tree;
    struct node node = { member->name, NODE_FOLDER, member->mode & 01777, .layers = LAYER_BASE };
    if (text_after(path_base(member->name), WHITEOUT)) {
        apply_whiteout(unpack, member->name);
        return 0;
    }
    if (member->type == MEMBER_HARDLINK) {
        const struct node *first = tree_find(tree, member->link);
        if (!first || first->type == NODE_FOLDER)
            return error_set(err, "'%s' is a hard link to '%s', which is not there", member->name,
                             member->link);
        node = *first;
        node.path = member->name;
    } else if (member->type == MEMBER_SYMLINK) {
        node.type = NODE_LINK;
        node.link = arena_copy(tree->arena, member->link);
    } else if (member->type == MEMBER_FILE) {
        uint64_t start = unpack->spool.position;
        if (sink_copy(&unpack->spool, member->content, err) < 0)
            return error_wrap(err, "'%s'", member->name);
        node.type = NODE_FILE;
        node.content =
            tree_content(tree, (struct content){ unpack->spool.position - start, NULL,
                                                 unpack->image->scratch, SPOOL, start, NULL });
    }
    if (tree_put(tree, node, err) < 0)
        return -1;
    note_fresh(unpack, tree_find(tree, member->name)->path);
    return 0;
}

struct blob {
    struct content_reader reader;
    struct hash *hash;
    struct buffer chunk;
};

static ssize_t read_blob(void *context, void *data, size_t size, struct error *err)
{
    struct blob *blob = context;
    blob->chunk.size = 0;
    if (content_read(&blob->reader, size < STREAM_CHUNK_BYTES ? size : STREAM_CHUNK_BYTES,
                     &blob->chunk, err) < 0)
        return -1;
    hash_add(blob->hash, blob->chunk.data, blob->chunk.size);
    memcpy(data, blob->chunk.data, blob->chunk.size);
    return (ssize_t)blob->chunk.size;
}

/* Unpacks the layout's file if `unpack` is given, and else parses it. `sha256` may be NULL. */
static int use_file(const struct tree *layout, const char *path, const char *sha256,
                    struct unpack *unpack, struct json **document, struct error *err)
{
    const struct node *node = tree_follow(layout, path);
    if (!node || !node->content)
        return error_set(err, "the OCI image lacks '%s'", path);
    auto_hash struct hash *hash = hash_new();
    auto_buffer struct buffer text = { 0 };
    struct blob blob = { .hash = hash };
    struct stream stream = { read_blob, &blob };
    bool failed = content_start(&blob.reader, node->content, err) < 0 ||
                  (unpack && reader_walk_stream(
                                 stream, (struct visitor){ visit_member, unpack, .is_root = true },
                                 err) < 0) ||
                  stream_collect(stream, DOCUMENT_LIMIT_BYTES, &text, err) < 0;
    content_finish(&blob.reader);
    buffer_free(&blob.chunk);
    if (failed)
        return error_wrap(err, "'%s'", path);
    if (sha256 && !text_equal(hash_finish(hash).hex, sha256))
        return error_set(err, "'%s' does not have that hash; copy the image again", path);
    return unpack ? 0
                  : json_parse(layout->arena, path, (struct bytes){ text.data, text.size },
                               document, err);
}

static int use_blob(const struct tree *layout, const struct json *descriptor, struct unpack *unpack,
                    struct json **document, struct error *err)
{
    const char *digest = json_get_text(descriptor, "digest"),
               *sha256 = digest ? text_after(digest, "sha256:") : NULL;
    if (!sha256 || !hash_is_hex(sha256))
        return error_set(err, "the OCI image names a part by something other than its SHA-256");
    return use_file(layout, arena_format(layout->arena, "blobs/sha256/%s", sha256), sha256, unpack,
                    document, err);
}

static int find_manifest(const struct platform *platform, const struct tree *layout,
                         struct json **document, struct error *err)
{
    if (use_file(layout, "index.json", NULL, NULL, document, err) < 0)
        return -1;
    for (int depth = 0; depth < INDEX_DEPTH_LIMIT && json_get(*document, "manifests"); depth++) {
        const struct json *chosen = NULL;
        JSON_EACH (entry, json_get(*document, "manifests")) {
            const char *architecture = json_get_text(json_get(entry, "platform"), "architecture");
            if (architecture && !text_equal(architecture, platform->oci_architecture))
                continue;
            if (chosen &&
                !text_equal(json_get_text(chosen, "digest"), json_get_text(entry, "digest")))
                return error_set(err, "it holds several images; copy one out with: skopeo copy "
                                      "oci-archive:FILE:TAG oci-archive:base.tar");
            chosen = entry;
        }
        if (!chosen)
            return error_set(err, "it holds no image for %s", platform->title);
        if (use_blob(layout, chosen, NULL, document, err) < 0)
            return -1;
    }
    return 0;
}

static int apply_layers(struct unpack *unpack, const struct tree *layout, struct error *err)
{
    struct json *manifest = NULL, *config = NULL;
    if (find_manifest(unpack->image->bundle->platform, layout, &manifest, err) < 0 ||
        use_blob(layout, json_get(manifest, "config"), NULL, &config, err) < 0)
        return -1;
    JSON_EACH (variable, json_get(json_get(config, "config"), "Env")) {
        if (json_text(variable) && strchr(json_text(variable), '='))
            LIST_ADD(layout->arena, &unpack->image->base_environment, json_text(variable));
    }
    JSON_EACH (layer, json_get(manifest, "layers")) {
        unpack->fresh = (struct map){ 0 };
        if (use_blob(layout, layer, unpack, NULL, err) < 0)
            return -1;
    }
    return 0;
}

static int read_base(struct unpack *unpack, const char *path, struct error *err)
{
    struct image *image = unpack->image;
    if (file_is_folder(path)
            ? tree_put_folder(&image->tree, path, "", LAYER_BASE, err) < 0
            : reader_walk_file(path, (struct visitor){ visit_member, unpack, .is_root = true },
                               err) < 0)
        return -1;
    if (!tree_find(&image->tree, "oci-layout"))
        return tree_find(&image->tree, "manifest.json") && !tree_find(&image->tree, "bin")
                   ? error_set(err, "this is Docker's older archive; convert it with: skopeo copy "
                                    "docker-archive:FILE oci-archive:base.tar")
                   : 0;
    struct tree layout = image->tree;
    image->tree = tree_new(image->arena);
    return apply_layers(unpack, &layout, err);
}

int image_add_base_files(struct image *image, const char *path, struct error *err)
{
    const char *spool = arena_format(image->arena, "%s/" SPOOL, image->scratch);
    auto_close int fd = open(spool, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "cannot create '%s'", spool);
    struct unpack unpack = { image, &image->tree, .spool = { .fd = fd } };
    return read_base(&unpack, path, err) < 0 || fd_close(&fd, err) < 0
               ? error_wrap(err, "--base '%s'", path)
               : 0;
}
