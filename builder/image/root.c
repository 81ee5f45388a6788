/* This adds what every image holds and sets, whatever its format. */

#include "bundle/overlay.h"
#include "bundle/variables.h"
#include "common/settings.h"
#include "common/versions.h"
#include "image/content.h"
#include "image/image.h"
#include "tables/nvidia.h"

enum {
    LIBC_LIMIT_BYTES = 64 << 20
};

/* Only the large files count, because links, bytecode and metadata differ between bundles with the
 * same CUDA. */
static bool is_cuda(const struct bundle_file *file)
{
    static const char *const parts[] = { "libdevice*.bc", "ptxas", NULL };

    const char *name = path_base(file->path);
    return !file->link && (library_is_gpu(name) || text_matches_any(name, parts)) &&
           (nvidia_component_of(file->package, true) || nvidia_component_of(file->package, false) ||
            text_after(file->package, "cuda-from-"));
}

int image_add_bundle(struct image *image, const char *folder, struct error *err)
{
    const struct bundle *bundle = image->bundle;
    LIST_EACH (file, &bundle->files) {
        auto_free char *path = text_format("%s%s%s", folder, *folder ? "/" : "", file->path);
        struct node node = { path, file->link ? NODE_LINK : NODE_FILE,
                             file->executable ? 0755 : 0644,
                             is_cuda(file) ? LAYER_CUDA : LAYER_BUNDLE, .link = file->link };
        if (!file->link)
            node.content =
                tree_content(&image->tree, (struct content){ file->size_bytes, NULL, bundle->root,
                                                             file->path, 0, file->sha256 });
        if (tree_put(&image->tree, node, err) < 0)
            return -1;
    }
    return 0;
}

/* Returns a library in one of the directories that a loader searches by itself, or NULL. */
static const struct node *find_library(const struct image *image, const char *name)
{
    const char *multiarch = image->bundle->platform->multiarch,
               *folders[] = { "lib64", arena_format(image->arena, "lib/%s", multiarch),
                              arena_format(image->arena, "usr/lib/%s", multiarch), "usr/lib64",
                              "usr/lib" };
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const struct node *node =
            tree_follow(&image->tree, arena_format(image->arena, "%s/%s", folders[i], name));
        if (node && node->content)
            return node;
    }
    return NULL;
}

/* Finds the newest version that the base's C library names, or NULL. */
static int find_glibc(const struct image *image, const char **newest, struct error *err)
{
    const struct node *libc = find_library(image, "libc.so.6");
    auto_content struct content_reader reader = { 0 };
    auto_buffer struct buffer data = { 0 };
    if (!libc)
        return 0;
    if (content_start(&reader, libc->content, err) < 0 ||
        content_read(&reader, LIBC_LIMIT_BYTES, &data, err) < 0)
        return -1;
    buffer_add(&data, "", 0);
    for (const char *at = data.data; at < data.data + data.size; at += strlen(at) + 1) {
        const char *version = text_after(at, "GLIBC_");
        if (version && text_matches(version, "2.*") && text_is_word(version, ".") &&
            (!*newest || version_compare(version, *newest) > 0))
            *newest = arena_copy(image->arena, version);
    }
    return 0;
}

static int check_base(const struct image *image, struct error *err)
{
    const char *needed[] = { "bin/sh", image->bundle->platform->loader };
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        if (!tree_follow(&image->tree, needed[i]))
            return error_set(err,
                             "the base has no /%s; give --base the root of an %s system with glibc",
                             needed[i], image->bundle->platform->title);
    }
    const char *has = NULL,
               *needs = json_get_text(json_get(image->bundle->manifest, "needs"), "glibc");
    if (find_glibc(image, &has, err) < 0)
        return -1;
    if (has && needs && version_compare(has, needs) < 0)
        return error_set(
            err, "the bundle needs glibc %s, and the base has %s; give --base a newer system",
            needs, has);
    if (map_get(&image->bundle->by_path, "lib/libnccl.so.2") &&
        !map_get(&image->bundle->by_path, "lib/libibverbs.so.1") &&
        !find_library(image, "libibverbs.so.1"))
        log_warning("the base has no libibverbs, so NCCL cannot use InfiniBand. For jobs on "
                    "several nodes, add rdma-core to it, or leave out --base");
    return 0;
}

/* Runtimes bind over these, and cannot create them in a read-only image. */
static int add_mount_points(struct image *image, struct error *err)
{
    static const struct {
        const char *path, *text;
        unsigned mode;
    } points[] = {
        { "dev", NULL, 0755 },
        { "proc", NULL, 0755 },
        { "sys", NULL, 0755 },
        { "home", NULL, 0755 },
        { "root", NULL, 0700 },
        { "mnt", NULL, 0755 },
        { "opt", NULL, 0755 },
        { "run", NULL, 0755 },
        { "tmp", NULL, 01777 },
        { "var/tmp", NULL, 01777 },
        { "etc/hosts", "", 0644 },
        { "etc/resolv.conf", "", 0644 },
        { "etc/passwd", "root:x:0:0:root:/root:/bin/sh\n", 0644 },
        { "etc/group", "root:x:0:\n", 0644 },
    };
    for (size_t i = 0; i < COUNT_OF(points); i++) {
        struct node folder = { points[i].path, NODE_FOLDER, points[i].mode, .layers = LAYER_BASE };
        if (!tree_find(&image->tree, folder.path) &&
            (points[i].text ? tree_put_text(&image->tree, folder.path, folder.mode, LAYER_BASE,
                                            points[i].text, err)
                            : tree_put(&image->tree, folder, err)) < 0)
            return -1;
    }
    return 0;
}

/* NVIDIA's CDI hook, from release 1.15 to 1.17, lists the host's driver in the loader's cache only
 * if the image has one already. This is a valid cache with no entries. */
static int add_loader_cache(struct image *image, struct error *err)
{
    static const char path[] = "etc/ld.so.cache", header[48] = "glibc-ld.so.cache1.1";
    struct tree *tree = &image->tree;
    if (tree_find(tree, path))
        return 0;
    const struct content *content =
        tree_content(tree, (struct content){ sizeof(header), .text = header });
    return tree_put(tree, (struct node){ path, NODE_FILE, 0644, LAYER_BASE, .content = content },
                    err);
}

/* An image that is built on this one has no tfbundle to make an overlay with. */
static int add_overlay(struct image *image, struct error *err)
{
    struct overlay overlay = { image->arena, image->bundle->root,
                               .destination =
                                   arena_format(image->arena, "%s/overlay", image->scratch) };
    if (overlay_write_for_image(&overlay, "/" IMAGE_BUNDLE, err) < 0)
        return -1;
    return tree_put_own_folder(&image->tree, overlay.destination, IMAGE_OVERLAY, LAYER_BUNDLE, err);
}

int image_complete_root(struct image *image, struct error *err)
{
    if (tree_find(&image->tree, IMAGE_BUNDLE) || tree_find(&image->tree, IMAGE_OVERLAY))
        return error_set(err, "the base has a /" IMAGE_BUNDLE
                              " already; give --base a system without one");
    if (check_base(image, err) < 0 || add_mount_points(image, err) < 0 ||
        add_loader_cache(image, err) < 0 || image_add_bundle(image, IMAGE_BUNDLE, err) < 0)
        return -1;
    return image->bundle->python ? add_overlay(image, err) : 0;
}

struct texts image_environment(const struct image *image)
{
    struct arena *arena = image->arena;
    struct texts variables = { 0 }, names = { 0 };
    struct map of_base = { 0 };
    LIST_EACH (variable, &image->base_environment) {
        const char *name = arena_slice(arena, variable, strcspn(variable, "="));
        if (!map_get(&of_base, name))
            LIST_ADD(arena, &names, name);
        map_put(arena, &of_base, name, variable + strlen(name) + 1);
    }
    if (!map_get(&of_base, "PATH"))
        map_put(arena, &of_base, "PATH",
                "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    for (const struct setting *setting = settings; setting < settings + SETTING_COUNT; setting++) {
        const char *old = setting->is_list ? map_get(&of_base, setting->name) : NULL;
        LIST_ADD(arena, &variables,
                 arena_format(arena, "%s=/" IMAGE_BUNDLE "%s%s%s", setting->name,
                              setting->below_root, old && *old ? ":" : "", old ? old : ""));
        map_put(arena, &of_base, setting->name, NULL);
    }
    struct pairs own = bundle_variables(arena, image->bundle, "/" IMAGE_BUNDLE);
    LIST_EACH (variable, &own) {
        LIST_ADD(arena, &variables, arena_format(arena, "%s=%s", variable->key, variable->value));
        map_put(arena, &of_base, variable->key, NULL);
    }
    LIST_EACH (name, &names) {
        if (map_get(&of_base, name))
            LIST_ADD(arena, &variables,
                     arena_format(arena, "%s=%s", name, (char *)map_get(&of_base, name)));
    }
    return variables;
}

const char *image_command(const struct image *image)
{
    return image->bundle->python ? "python" : "sh";
}

void image_add_labels(const struct image *image, struct json *object)
{
    json_add_text(object, "org.opencontainers.image.title", image->bundle->name);
    json_add_text(object, "org.opencontainers.image.description", image->bundle->summary);
    json_add_text(object, "org.opencontainers.image.version", image->bundle->id);
}
