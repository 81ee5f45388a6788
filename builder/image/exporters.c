#include "image/exporters.h"

#include "bundle/output.h"
#include "image/recognise.h"
#include "image/squashfs.h"
#include "image/tar.h"

static int write_tar(struct image *image, struct sink *out, struct error *err)
{
    if (image_add_bundle(image, image->bundle->name, err) < 0)
        return -1;
    return tar_write(&(struct tar_job){ tree_list(&image->tree, LAYER_ALL), image->compression,
                                        image->jobs, NULL },
                     out, err);
}

static int write_squashfs(struct image *image, struct sink *out, struct error *err)
{
    if (image_add_bundle(image, "", err) < 0)
        return -1;
    return squashfs_write(&image->tree, image->compression, image->jobs, out, err);
}

static int write_sif(struct image *image, struct sink *out, struct error *err)
{
    if (image_add_apptainer_files(image, true, err) < 0)
        return -1;
    return sif_write(image, out, err);
}

static bool is_sealed(const char *path)
{
    return output_is_ours(path, NULL);
}

const struct exporter exporters[] = {
    { "tar",
      { ".tar.zst", ".tar.gz", ".tzst", ".tgz", ".tar" },
      write_tar,
      "tar -xmf ",
      "",
      .is_ours = tar_is_ours,
      .is_compressed_by_name = true },
    { "squashfs",
      { ".sqfs", ".squashfs", ".sqsh" },
      write_squashfs,
      "squashfuse ",
      " DIR",
      .is_ours = squashfs_is_ours },
    { "oci",
      { ".oci.tar", ".oci" },
      oci_write,
      "podman load -i ",
      "",
      .is_ours = oci_is_ours,
      .has_base = true },
    { "sif",
      { ".sif" },
      write_sif,
      "apptainer exec --nv ",
      " tfbundle-check",
      .is_ours = sif_is_ours,
      .has_base = true,
      .is_executable = true },
    { "def",
      { ".def" },
      definition_write,
      "apptainer build IMAGE.sif ",
      "    # in its directory",
      .is_ours = is_sealed,
      .has_base = true },
    { 0 },
};

struct texts exporter_names(struct arena *arena)
{
    struct texts names = { 0 };
    for (const struct exporter *exporter = exporters; exporter->name; exporter++)
        LIST_ADD(arena, &names, exporter->name);
    return names;
}

size_t exporter_ending_length(const struct exporter *exporter, const char *path)
{
    for (const char *const *ending = exporter->endings; path && *ending; ending++) {
        if (text_ends(path, *ending))
            return strlen(*ending);
    }
    return 0;
}

const struct exporter *exporter_find(const char *name, const char *path)
{
    const struct exporter *best = NULL;
    for (const struct exporter *exporter = exporters; exporter->name; exporter++) {
        if (text_equal(exporter->name, name))
            return exporter;
        /* The longest ending wins, because ".oci.tar" also ends in ".tar". */
        if (exporter_ending_length(exporter, path) >
            (best ? exporter_ending_length(best, path) : 0))
            best = exporter;
    }
    return name ? NULL : best;
}
