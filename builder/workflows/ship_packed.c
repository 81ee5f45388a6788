#include "workflows/ship_packed.h"

#include "base/checksum.h"
#include "base/embedded.h"
#include "base/volume.h"
#include "bundle/manifest.h"
#include "bundle/packed.h"
#include "common/packed.h"
#include "common/prefix.h"
#include "common/settings.h"
#include "common/variables.h"
#include "image/image.h"
#include "image/squashfs.h"
#include "workflows/tool_prefix.h"

enum {
    LICENSE_LIMIT_BYTES = 1 << 20
};

struct packing {
    const struct run_options *options;
    const struct bundle *bundle;
    struct workspace tools; /* Its scratch directory also takes the image, and the version. */
    struct stage *stage;
    struct stage_owner owner;
};

static int add_bytes(struct packing *packing, const char *path, bool executable,
                     struct bytes content, struct error *err)
{
    return stage_add_bytes(packing->stage, &packing->owner, path, executable, content, NULL, err);
}

static int add_file(struct packing *packing, const char *path, bool executable,
                    struct stage_source source, struct error *err)
{
    struct stage_entry *entry = NULL;
    if (stage_add_file(packing->stage, &packing->owner, path, executable, source, &entry, err) < 0)
        return -1;
    entry->size_bytes = (uint64_t)file_size(source.path);
    return 0;
}

/* zstd unpacks faster than gzip, and no kernel has to read this image. */
static int add_image(struct packing *packing, struct error *err)
{
    struct arena *arena = packing->options->arena;
    const struct bundle *bundle = packing->bundle;
    const char *path = arena_format(arena, "%s/image", packing->tools.scratch);
    struct image image = { arena, bundle, .tree = tree_new(arena) };
    uint32_t crc = 0;
    auto_buffer struct buffer checksums = { 0 };
    auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || fchmod(fd, 0444) < 0)
        return error_errno(err, "cannot create '%s'", path);
    step_announce("Packing %s in %s", text_size(bundle->size_bytes).text,
                  text_count(bundle->files.count - 1, "file").text);
    step_expect(bundle->size_bytes, STEP_BYTES);
    /* The version's links lead through this directory, which a bundle of format 1 lacks. */
    struct node prefix = { PREFIX_FOLDER, NODE_FOLDER, 0755, .layers = LAYER_BUNDLE };
    if (image_add_bundle(&image, "", err) < 0 || tree_put(&image.tree, prefix, err) < 0 ||
        squashfs_write(&image.tree, COMPRESSION_ZSTD, packing->options->jobs,
                       &(struct sink){ .fd = fd }, err) < 0 ||
        fd_close(&fd, err) < 0 ||
        checksum_file_as_zlib(path, PACKED_PIECE_BYTES, &crc, &checksums, err) < 0 ||
        add_bytes(packing, PACKED_CHECKSUMS, false,
                  (struct bytes){ checksums.data, checksums.size }, err) < 0 ||
        add_file(packing, PACKED_IMAGE, false, (struct stage_source){ path, true }, err) < 0)
        return -1;
    uint64_t bytes = 0;
    LIST_EACH (file, &bundle->files)
        bytes += file->link ? 0 : file->size_bytes;
    const char *facts = arena_format(arena, "%jd %u %zu %ju\n", (intmax_t)file_size(path), crc,
                                     bundle->files.count, (uintmax_t)bytes);
    return add_bytes(packing, PACKED_FACTS, false, bytes_of_text(facts), err);
}

/* Each library is copied under the name that programs ask for, and the licences become one file. */
static int add_tools(struct packing *packing, struct error *err)
{
    static const char *const wanted[] = { "bin/squashfuse_ll", "bin/unsquashfs",
                                          "lib/libfuse3.so.4", "lib/liblz4.so.1",
                                          "lib/liblzma.so.5",  "lib/liblzo2.so.2",
                                          "lib/libz.so.1",     "lib/libzstd.so.1" };
    struct arena *arena = packing->options->arena;
    const char *root = packing->tools.bundle,
               *licenses = arena_format(arena, "%s/share/tfbundle/licenses", root);
    step_announce("Getting squashfuse and squashfs-tools, which a packed version carries");
    if (tool_prefix_install(packing->options, "recipes/packing", NULL, &packing->tools, err) < 0)
        return error_wrap(err, "getting squashfuse and squashfs-tools");
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        const char *source = arena_format(arena, "%s/%s", root, wanted[i]);
        if (add_file(packing, arena_format(arena, PACKED_TOOLS "/%s", wanted[i]), true,
                     (struct stage_source){ source, false }, err) < 0)
            return -1;
    }
    if (add_bytes(packing, PACKED_TOOLS "/lib/" PACKED_CHECKER, true,
                  embedded_find("runtime/checked-reads.so"), err) < 0)
        return -1;
    auto_buffer struct buffer text = { 0 };
    struct texts packages = folder_list_or_empty(arena, licenses);
    LIST_EACH (package, &packages) {
        struct texts names =
            folder_list_or_empty(arena, arena_format(arena, "%s/%s", licenses, package));
        LIST_EACH (name, &names)
            buffer_format(
                &text, "== %s: %s\n\n%s\n", package, name,
                file_read_or_empty(arena, arena_format(arena, "%s/%s/%s", licenses, package, name),
                                   LICENSE_LIMIT_BYTES));
    }
    return add_bytes(packing, PACKED_TOOLS "/LICENSES", false, bytes_of_text(buffer_text(&text)),
                     err);
}

/* These are the names of bin/python. It is the bundles' own launcher, which finds the virtual
 * environment that it was started through. */
static int add_python(struct packing *packing, struct error *err)
{
    if (!map_get(&packing->bundle->by_path, "bin/python"))
        return 0;
    LIST_EACH (file, &packing->bundle->files) {
        if (text_matches(file->path, "bin/python*") && text_equal(file->link, "python") &&
            stage_add_link(packing->stage, &packing->owner, file->path, file->link, NULL, err) < 0)
            return -1;
    }
    return add_bytes(packing, "bin/python", true, embedded_find("runtime/launcher"), err);
}

/* Activation needs no mount. Every other command is a hard link to the launcher, so that any number
 * of them takes one inode. */
static int add_commands(struct packing *packing, struct error *err)
{
    static const char *const copied[] = { "bin/activate*", "share/tfbundle/recipe*.json",
                                          VARIABLES_FILE, SETTINGS_SITE_NVCC, NULL };
    static const char *const linked[] = { "lib64", "nvvm", "include" };
    struct arena *arena = packing->options->arena;
    const struct bundle *bundle = packing->bundle;
    const char *launcher =
        arena_format(arena, "%s/version/" PACKED_LAUNCHER, packing->tools.scratch);
    if (add_python(packing, err) < 0 ||
        add_bytes(packing, PACKED_LAUNCHER, true, embedded_find("runtime/packed"), err) < 0 ||
        add_bytes(packing, "bin/tfbundle-run", true, embedded_find("runtime/tfbundle-run"), err) <
            0)
        return -1;
    LIST_EACH (file, &bundle->files) {
        bool is_copied = text_matches_any(file->path, copied);
        struct stage_source source = { is_copied
                                           ? arena_format(arena, "%s/%s", bundle->root, file->path)
                                           : launcher,
                                       !is_copied };
        if ((is_copied || text_after(file->path, "bin/") == path_base(file->path)) &&
            !stage_has(packing->stage, file->path) &&
            add_file(packing, file->path, !is_copied, source, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < COUNT_OF(linked); i++) {
        if (file_exists(arena_format(arena, "%s/%s", bundle->root, linked[i])) &&
            stage_add_link(packing->stage, &packing->owner, linked[i],
                           arena_format(arena, PREFIX_PATH "/../%s", linked[i]), NULL, err) < 0)
            return -1;
    }
    return 0;
}

static int pack_and_ship(struct packing *packing, struct shipment *shipment, struct error *err)
{
    struct arena *arena = packing->options->arena;
    const char *root = arena_format(arena, "%s/version", packing->tools.scratch);
    struct bundle *packed = arena_alloc(arena, sizeof(*packed));
    /* The catalogue's bundles shrink to less than this. */
    struct volume_need need = { packing->bundle->size_bytes / 3 * 2, 500 };
    if (shipment->check_space &&
        volume_check(packing->tools.scratch, need, "this version", err) < 0)
        return error_add_line(err, "'tfbundle ship --prune' frees old versions, and "
                                   "--no-space-check tries anyway.");
    if (stage_create(arena, root, NULL, &packing->stage, err) < 0 ||
        stage_make_shared(packing->stage, shipment->versions.group, err) < 0 ||
        add_tools(packing, err) < 0 || add_image(packing, err) < 0 ||
        add_commands(packing, err) < 0 ||
        stage_seal(packing->stage, packing->options->jobs, err) < 0 ||
        manifest_write_packed(packing->bundle, packing->stage, &packing->owner, err) < 0 ||
        bundle_open(arena, root, packed, err) < 0)
        return -1;
    shipment->bundle = packed;
    shipment->takes_files = true;
    return ship_bundle(shipment, err);
}

int ship_packed(const struct run_options *options, struct shipment *shipment, struct error *err)
{
    struct packing packing = { options, shipment->bundle, .owner.name = "tfbundle" };
    if (packed_refuse(shipment->bundle->root, "packed again", err) < 0 ||
        platform_require_host(shipment->bundle->platform, shipment->bundle->root, err) < 0 ||
        workspace_create(options->arena, shipped_versions_path(&shipment->versions, "packing"),
                         &packing.tools, err) < 0)
        return -1;
    int result = pack_and_ship(&packing, shipment, err);
    workspace_discard(&packing.tools);
    return result;
}
