#include "solve/target_python.h"

#include "base/publish.h"
#include "base/temporary.h"
#include "common/versions.h"
#include "parallel/flush.h"
#include "solve/solver_settings.h"

enum {
    OLDEST_MINOR_FOR_UV = 6,
    ASK_SECONDS = 60
};

static bool works(struct arena *arena, const char *python)
{
    auto_error struct error ignored = { 0 };
    struct process process = { .limit_seconds = ASK_SECONDS };
    texts_add_all(arena, &process.argv, python, "-I", "-c", "import setuptools, wheel", NULL);
    return process_run(arena, &process, &ignored) == 0;
}

/* setuptools 58 dropped use_2to3, 66 refuses loose versions, and 81 is the last with pkg_resources.
 */
static int install(const struct solve *solve, int minor, const char *prefix, struct error *err)
{
    struct arena *arena = solve->arena;
    const char *fresh = temporary_path(arena, prefix);
    struct process process = { 0 };
    texts_add_all(arena, &process.argv, solve->solvers.micromamba, "create", "--yes", "--quiet",
                  "--no-pin", "--root-prefix", solve->solver_folder, "--prefix", fresh,
                  arena_format(arena, "python=3.%d", minor),
                  minor < 10   ? "setuptools<58"
                  : minor < 12 ? "setuptools<66"
                               : "setuptools<81",
                  minor < 12 ? "wheel<0.39" : "wheel", NULL);
    /* micromamba lists each environment in the home folder. */
    texts_add_all(arena, &process.environment, "CONDA_PREFIX", "CONDA_SUBDIR",
                  "MAMBA_REGISTER_ENVS=false",
                  arena_format(arena, "CONDA_PKGS_DIRS=%s/pkgs", solve->solver_folder), NULL);
    temporary_sweep(solve->solver_folder, path_base(prefix));
    if (folder_remove(prefix, err) < 0 || solver_settings_for_micromamba(solve, &process, err) < 0)
        return -1;
    int result = process_run(arena, &process, err) < 0 || flush_tree(fresh, FLUSH_ALL, err) < 0
                     ? -1
                     : publish_name(fresh, prefix, err);
    auto_error struct error ignored = { 0 };
    folder_remove(fresh, &ignored);
    return result;
}

const char *target_python_provide(const struct solve *solve, const char *release)
{
    struct arena *arena = solve->arena;
    auto_error struct error err = { 0 };
    int minor = version_part(release, 1) < OLDEST_MINOR_FOR_UV ? OLDEST_MINOR_FOR_UV
                                                               : version_part(release, 1);
    const char *prefix = arena_format(arena, "%s/python-3.%d", solve->solver_folder, minor),
               *python = arena_format(arena, "%s/bin/python", prefix);
    const char *known = map_get(solve->answers, prefix);
    if (known)
        return known;
    if (!works(arena, python)) {
        log_line("Installing Python 3.%d in the store, to read source archives with", minor);
        /* Another command may have been first. */
        bool is_installed = install(solve, minor, prefix, &err) == 0;
        if (!works(arena, python)) {
            log_warning("Python 3.%d cannot be %s, so this host's reads them", minor,
                        is_installed ? "run here" : "installed by micromamba");
            python = solve->solvers.python;
        }
    }
    map_put(arena, solve->answers, prefix, python);
    return python;
}
