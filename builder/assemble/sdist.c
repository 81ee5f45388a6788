/* Source archives become wheels through the bundle's own Python, with no index and no compiler. */

#include "assemble/steps.h"
#include "base/embedded.h"

enum {
    BUILD_SECONDS = 600
};

static const char *place(void *context, const char *name)
{
    (void)context;
    const char *slash = strchr(name, '/');
    return slash ? slash + 1 : NULL;
}

struct unpack {
    struct assembly assembly; /* In this copy, the stage is the source folder. */
    struct package package;
};

static int visit_member(void *context, const struct member *member, struct error *err)
{
    struct unpack *unpack = context;
    return package_add_member(&unpack->assembly, &unpack->package, member, place, NULL, err);
}

static bool has_wheel_command(const struct assembly *assembly)
{
    return lock_find(assembly->lock, "setuptools") && lock_find(assembly->lock, "wheel");
}

static struct process describe_run(const struct assembly *assembly, const char *source,
                                   const char *wheels)
{
    struct process process = assembly_python(assembly);
    process.folder = source;
    process.limit_seconds = BUILD_SECONDS;
    /* setup.py is run directly, because pip would start Python three times to do the same. */
    const char *settings = file_read_or_empty(
        assembly->arena, arena_format(assembly->arena, "%s/pyproject.toml", source), 1 << 20);
    if (file_exists(arena_format(assembly->arena, "%s/setup.py", source)) &&
        !strstr(settings, "[build-system]") && !strstr(settings, "[project]") &&
        has_wheel_command(assembly))
        texts_add_all(assembly->arena, &process.argv, "-c",
                      embedded_find("python/run_setup.py").data, "bdist_wheel", "--dist-dir",
                      wheels, NULL);
    else
        texts_add_all(assembly->arena, &process.argv, "-m", "pip", "wheel", "--no-deps",
                      "--no-index", "--no-build-isolation", "--no-cache-dir",
                      "--disable-pip-version-check", "--wheel-dir", wheels, ".", NULL);
    /* No library knows this proxy scheme, so a setup.py that downloads fails at once. */
    texts_add_all(assembly->arena, &process.environment, "PATH=/nonexistent", "CC=/nonexistent/cc",
                  "CXX=/nonexistent/c++", "LDSHARED=/nonexistent/cc", "PIP_CONFIG_FILE=/dev/null",
                  "PIP_NO_INDEX=1", "http_proxy=offline://", "https_proxy=offline://",
                  "ftp_proxy=offline://", "SOURCE_DATE_EPOCH=315532800", NULL);
    return process;
}

int sdist_build(struct assembly *assembly, struct package *package, struct error *err)
{
    struct arena *arena = assembly->arena;
    const char *source =
        arena_format(arena, "%s/source-%s", assembly->scratch, package->owner.name);
    const char *wheels = arena_format(arena, "%s/wheel-%s", assembly->scratch, package->owner.name);
    if (!assembly->python)
        return error_set(err,
                         "a source archive needs Python; add one to the recipe's \"conda\" list");
    struct unpack unpack = { *assembly, *package };
    if (stage_create(arena, source, NULL, &unpack.assembly.stage, err) < 0 ||
        reader_walk_file(package->archive, (struct visitor){ visit_member, &unpack, .spare = NULL },
                         err) < 0 ||
        stage_settle(unpack.assembly.stage, err) < 0)
        return -1;

    const char *inside = package->locked->subdirectory;
    struct process process = describe_run(
        assembly, inside ? arena_format(arena, "%s/%s", source, inside) : source, wheels);
    /* Without git's history, a version that comes from it must be given. */
    if (locked_package_is_made(package->locked))
        texts_add_all(
            arena, &process.environment, "TFBUNDLE_FROM_FOLDER=1",
            arena_format(arena, "SETUPTOOLS_SCM_PRETEND_VERSION=%s", package->locked->version),
            arena_format(arena, "PBR_VERSION=%s", package->locked->version), NULL);
    struct texts names = { 0 };
    if (process_run(arena, &process, err) < 0)
        return error_add_line(
            err,
            "Source archives are built offline and without a compiler. Choose a version that has a "
            "wheel, take it from conda-forge, or add its build tools to the recipe.\n"
            "If it needs a compiler, build the bundle without it, and then:\n"
            "  BUNDLE/bin/pip wheel --no-deps %s\n"
            "  tfbundle build RECIPE --with ./THAT.whl",
            package->locked->kind->origin == ORIGIN_INDEX
                ? arena_format(arena, "%s==%s", package->locked->name, package->locked->version)
                : path_for_shell(arena, package->locked->file));
    if (folder_list(arena, wheels, &names, err) < 0)
        return -1;
    if (names.count != 1)
        return error_set(err, "its build made %zu wheels instead of one", names.count);
    package->archive = arena_format(arena, "%s/%s", wheels, names.items[0]);
    return 0;
}
