/* This installs the engine for TensorFlow 1: our program, and the library of TensorFlow 2's wheel.
 * docs/engine.md explains it. */
#include "common/engine.h"
#include "assemble/steps.h"

static const char *place(void *arena, const char *name)
{
    if (text_matches(name, "tensorflow/libtensorflow_*.so.2"))
        return arena_format(arena, ENGINE_FOLDER "/%s", path_base(name));
    if (text_equal(name, "tensorflow/THIRD_PARTY_NOTICES.txt") ||
        (text_matches(name, "*.dist-info/*") && package_is_license(name)))
        return arena_format(arena, "share/tfbundle/licenses/tensorflow/engine/%s", path_base(name));
    return NULL;
}

struct install {
    struct assembly *assembly;
    struct package *package;
};

static int visit_member(void *context, const struct member *member, struct error *err)
{
    struct install *install = context;
    return package_add_member(install->assembly, install->package, member, place,
                              install->assembly->arena, err);
}

int engine_install(struct assembly *assembly, struct package *package, struct error *err)
{
    struct install install = { assembly, package };
    return reader_walk_file(package->archive,
                            (struct visitor){ visit_member, &install, .spare = NULL }, err);
}

int engine_add_program(struct assembly *assembly, struct error *err)
{
    if (!lock_engine(assembly->lock))
        return 0;
    if (!stage_find(assembly->stage, ENGINE_LIBRARY))
        return error_set(err, "the engine needs '" ENGINE_LIBRARY "', which the recipe excludes");
    return assembly_add_embedded(assembly, ENGINE_PROGRAM, "runtime/engine", err);
}
