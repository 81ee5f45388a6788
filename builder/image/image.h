/* One export: what is being written, and the writer of each format. */
#pragma once

#include "bundle/bundle.h"
#include "formats/compress.h"
#include "image/tree.h"

#define IMAGE_BUNDLE "tfbundle"
#define IMAGE_OVERLAY "tfbundle-overlay"

struct image {
    struct arena *arena;
    const struct bundle *bundle;
    const char *scratch; /* a folder for temporary files */
    enum compression compression;
    size_t jobs;

    struct tree tree;
    struct texts base_environment; /* "NAME=value", from an OCI base */
    struct texts companions;       /* names of files in `scratch` that belong beside the output */
};

/* root.c. The bundle's files, below `folder`. */
int image_add_bundle(struct image *image, const char *folder, struct error *err);
/* Once the base is in the tree: checks it, and adds the bundle, an empty overlay and mount points.
 */
int image_complete_root(struct image *image, struct error *err);
/* "NAME=value" for each variable that the image sets. */
struct texts image_environment(const struct image *image);
/* What `run` starts. */
const char *image_command(const struct image *image);
void image_add_labels(const struct image *image, struct json *object);

/* base_recipe.c. `folder` holds the built-in recipe `base`, laid out as a bundle. */
int image_add_base_recipe(struct image *image, const char *folder, struct error *err);
/* base_files.c. A root file system, as a folder or a tar file; or an OCI image, as either. */
int image_add_base_files(struct image *image, const char *path, struct error *err);

/* apptainer.c. Adds /.singularity.d; `with_bundle` includes the bundle's own settings. */
int image_add_apptainer_files(struct image *image, bool with_bundle, struct error *err);
/* Shell text, for an image's environment and for its run script. */
const char *image_environment_script(const struct image *image);
const char *image_run_script(const struct image *image);

int oci_write(struct image *image, struct sink *out, struct error *err);
int sif_write(struct image *image, struct sink *out, struct error *err);
int definition_write(struct image *image, struct sink *out, struct error *err);
