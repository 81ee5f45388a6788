/* This writes a definition file, and beside it the base and the bundle that it names. It holds no
 * path of this host and needs no registry, so the three can be taken to any build host. */

#include "bundle/output.h"
#include "image/image.h"
#include "image/tar.h"

static int write_bundle(struct image *image, struct sink *out, struct error *err)
{
    return tar_write(&(struct tar_job){ tree_list(&image->tree, LAYER_CUDA | LAYER_BUNDLE),
                                        COMPRESSION_GZIP, image->jobs, NULL },
                     out, err);
}

static int write_base(struct image *image, struct sink *out, struct error *err)
{
    tree_remove(&image->tree, IMAGE_BUNDLE);
    tree_remove(&image->tree, IMAGE_OVERLAY);
    if (image_add_apptainer_files(image, false, err) < 0)
        return -1;
    return sif_write(image, out, err);
}

/* The name holds a hash, so that a new export never changes what an older definition builds. */
static int write_companion(struct image *image,
                           int (*write)(struct image *, struct sink *, struct error *),
                           const char *stem, const char *suffix, struct error *err)
{
    const char *path = arena_format(image->arena, "%s/%s", image->scratch, stem);
    auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    struct digest digest;
    if (fd < 0)
        return error_errno(err, "cannot create '%s'", path);
    if (write(image, &(struct sink){ .fd = fd }, err) < 0 || fd_close(&fd, err) < 0 ||
        hash_file(path, &digest, err) < 0)
        return -1;
    const char *name = arena_format(image->arena, "%s-%.12s%s", stem, digest.hex, suffix);
    LIST_ADD(image->arena, &image->companions, name);
    return rename(path, arena_format(image->arena, "%s/%s", image->scratch, name)) < 0
               ? error_errno(err, "cannot rename '%s'", path)
               : 0;
}

/* Apptainer passes labels through a shell, and reads "{{" as a build argument. */
static const char *safe_label(struct arena *arena, const char *text)
{
    char *copy = arena_copy(arena, text);
    for (char *at = copy; *at; at++) {
        if ((unsigned char)*at < ' ' || strchr("$`'\"\\%{}#", *at))
            *at = '_';
    }
    return copy;
}

int definition_write(struct image *image, struct sink *out, struct error *err)
{
    if (write_companion(image, write_bundle, "tfbundle", ".tar.gz", err) < 0 ||
        write_companion(image, write_base, "base", ".sif", err) < 0)
        return -1;
    auto_buffer struct buffer text = { 0 };
    buffer_format(
        &text,
        "Bootstrap: localimage\nFrom: %s\n\n"
        "# Written by tfbundle. Run `apptainer build` in the directory of the two files named "
        "here.\n"
        "# Any base with glibc will do in place of the one above.\n\n"
        "%%setup\ntar -x --no-same-owner -f %s -C \"${APPTAINER_ROOTFS:-$SINGULARITY_ROOTFS}\"\n\n"
        "%%post\n# To add packages: /" IMAGE_OVERLAY "/bin/pip install PACKAGE\n\n"
        "%%environment\n%s\n%%runscript\n%s\n%%labels\n",
        image->companions.items[1], image->companions.items[0], image_environment_script(image),
        image_run_script(image));
    struct json *labels = json_new(image->arena);
    image_add_labels(image, labels);
    JSON_EACH (label, labels)
        buffer_format(&text, "%s %s\n", json_key(label),
                      safe_label(image->arena, json_text(label)));
    const char *sealed = output_seal(image->arena, text.data, SEAL_SHELL);
    return sink_write(out, sealed, strlen(sealed), err);
}
