/* An image is one export in progress. Each format's writer takes one. */
#pragma once

#include "bundle/bundle.h"
#include "common/settings.h"
#include "formats/compress.h"
#include "image/tree.h"

struct image {
    struct arena *arena;
    const struct bundle *bundle;
    const char *scratch; /* This directory takes temporary files. */
    enum compression compression;
    size_t jobs;

    struct tree tree;
    struct texts base_environment; /* An OCI base sets these, as "NAME=value". */
    struct texts companions;       /* These files in `scratch` belong beside the output. */
};

/* Adds the bundle's files below `folder`. */
int image_add_bundle(struct image *image, const char *folder, struct error *err);
/* Checks the base in the tree, and adds the bundle, an empty overlay and mount points. */
int image_complete_root(struct image *image, struct error *err);
/* Returns "NAME=value" for each variable that the image sets. */
struct texts image_environment(const struct image *image);
/* Returns the program that `run` starts. */
const char *image_command(const struct image *image);
void image_add_labels(const struct image *image, struct json *object);

/* `folder` holds the built-in recipe `base`, laid out as a bundle. */
int image_add_base_recipe(struct image *image, const char *folder, struct error *err);
/* `path` is a root file system or an OCI image, as a directory or a tar file. */
int image_add_base_files(struct image *image, const char *path, struct error *err);

/* Adds /.singularity.d. `with_bundle` includes the bundle's own settings. */
int image_add_apptainer_files(struct image *image, bool with_bundle, struct error *err);
/* These two return shell scripts. */
const char *image_environment_script(const struct image *image);
const char *image_run_script(const struct image *image);

int oci_write(struct image *image, struct sink *out, struct error *err);
int sif_write(struct image *image, struct sink *out, struct error *err);
int definition_write(struct image *image, struct sink *out, struct error *err);
