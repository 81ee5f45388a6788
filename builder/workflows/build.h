#pragma once

#include "assemble/assembly.h"
#include "bundle/manifest.h"
#include "workflows/options.h"

struct build_request {
    const struct platform *platform; /* Unless NULL, it is wanted in place of the host's. */
    const char *recipe;
    const char *output; /* If this is NULL, the bundle is named after the recipe. */
    struct texts with, cuda_from;
    bool dev, compilers, link, bytecode, smoke, keep_failed, force;
    bool editable; /* Projects run from their directories. */
    struct predecessor predecessor;
    bool is_tested;  /* The predecessor passed its tests, so only new imports are tried. */
    bool is_project; /* The user named a project, and the recipe was made from it. */
};

struct build_result {
    const struct recipe *recipe;
    bool is_new_recipe; /* --with or --compilers wrote it. */
    const char *path;
    const char *kept; /* What was not deleted of a replaced bundle lies here. It may be NULL. */
    struct manifest_summary summary;
    struct tally left_out;
    struct needs needs;
};

/* Returns true, and fills `result`, if the output is what building this recipe would give. */
bool build_is_current(const struct run_options *options, const struct build_request *request,
                      struct recipe *recipe, struct build_result *result);
/* Returns true if the bundle's copy of this project is what `folder` would give. */
bool build_has_newest_copy(struct arena *arena, const struct bundle *bundle, const char *project,
                           const char *folder);
/* Fails if a file of the manifest is missing or changed. */
int build_check_whole(const struct run_options *options, const struct bundle *bundle,
                      struct error *err);
/* Returns true if the bundle at `path` was built from a recipe of this name. */
bool build_is_from(struct arena *arena, const char *path, const char *name);
int build_run(const struct run_options *options, const struct build_request *request,
              struct build_result *result, struct error *err);
