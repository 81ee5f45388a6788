/* This turns the recipe `base` into a root file system. Its prefix becomes /usr, where its
 * programs' run paths still hold, and the C library comes out of conda-forge's sysroot. */
#include "image/image.h"

static const char *place(const struct image *image, const char *path)
{
    struct arena *arena = image->arena;
    /* "@" stands for the sysroot. */
    static const struct pair moves[] = {
        { "@/lib64/", "usr/lib64/" },
        { "@/usr/lib64/gconv/", "usr/lib64/gconv/" },
        { "@/usr/lib64/locale/", "usr/lib/locale/" },
        { "@/usr/bin/", "usr/bin/" },
        { "@/sbin/", "usr/sbin/" },
        { "libexec/", "usr/bin/" },
        { "lib/", "usr/lib/" },
        { "etc/libibverbs.d/", "usr/etc/libibverbs.d/" },
        { "share/tfbundle/", "usr/share/tfbundle-base/" },
    };
    const char *in_sysroot = text_after(path, image->bundle->platform->conda_sysroot);
    if (in_sysroot)
        path = arena_format(arena, "@/%s", in_sysroot);
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        const char *rest = text_after(path, moves[i].key);
        if (rest)
            return arena_format(arena, "%s%s", moves[i].value, rest);
    }
    return NULL;
}

static int put_link(struct tree *tree, const char *path, const char *target, struct error *err)
{
    return tree_put(tree, (struct node){ path, NODE_LINK, 0777, LAYER_BASE, .link = target }, err);
}

/* Bundles expect these of a host: what every wheel may, and what NCCL and its plug-ins open. */
static bool is_expected_of_host(const char *name)
{
    static const char *const rdma[] = {
        "libibverbs.so*", "librdmacm.so*",     "libmlx5.so*", "libefa.so*",
        "libnl-3.so*",    "libnl-route-3.so*", NULL
    };
    return library_is_manylinux(name) || text_matches_any(name, rdma);
}

int image_add_base_recipe(struct image *image, const char *folder, struct error *err)
{
    static const struct pair links[] = {
        { "bin", "usr/bin" },     { "sbin", "usr/sbin" },   { "lib", "usr/lib" },
        { "lib64", "usr/lib64" }, { "usr/bin/sh", "bash" },
    };
    struct arena *arena = image->arena;
    struct tree built = tree_new(arena), *tree = &image->tree;
    if (tree_put_own_folder(&built, folder, "", LAYER_BASE, err) < 0)
        return -1;
    struct nodes nodes = tree_list(&built, LAYER_ALL);
    LIST_EACH (original, &nodes) {
        struct node node = *original;
        const char *name = text_after(node.path, "lib/");
        node.path = place(image, node.path);
        if (node.type == NODE_FOLDER || !node.path)
            continue;
        /* The base's loader searches only /usr/lib64 by default. */
        if (tree_put(tree, node, err) < 0 ||
            (name && is_expected_of_host(name) &&
             put_link(tree, arena_format(arena, "usr/lib64/%s", name),
                      arena_format(arena, "../lib/%s", name), err) < 0))
            return -1;
    }
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        if (put_link(tree, links[i].key, links[i].value, err) < 0)
            return -1;
    }
    /* Arm's programs name a loader in /lib. */
    const char *loader = text_after(image->bundle->platform->loader, "lib/");
    if (loader && put_link(tree, arena_format(arena, "usr/lib/%s", loader),
                           arena_format(arena, "../lib64/%s", loader), err) < 0)
        return -1;
    if (tree_put_text(tree, "etc/ld.so.conf", 0644, LAYER_BASE,
                      "include /etc/ld.so.conf.d/*.conf\n", err) < 0 ||
        tree_put_text(tree, "etc/os-release", 0644, LAYER_BASE,
                      "NAME=\"tfbundle base\"\nID=tfbundle\n", err) < 0)
        return -1;
    return tree_put_text(tree, "etc/nsswitch.conf", 0644, LAYER_BASE,
                         "passwd: files\ngroup: files\nhosts: files dns\n", err);
}
