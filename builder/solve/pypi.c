/* uv chooses the versions for the PyPI half of a lock. */

#include "packaging/pypi.h"
#include "base/process.h"
#include "common/versions.h"
#include "packaging/wheel_tags.h"
#include "solve/solver_settings.h"

enum {
    SDIST_ROUNDS = 12,
    NEWEST_GLIBC_MINOR = 40
};

/* uv knows only some glibc releases as targets. */
static const char *platform_of(struct arena *arena, const struct recipe *recipe)
{
    const char *machine = recipe->platform->machine;
    int minor = version_part(recipe->glibc, 1);
    if (minor < 28)
        return arena_format(arena, "%s-manylinux2014", machine);
    return arena_format(arena, "%s-manylinux_2_%d", machine,
                        minor < 31                   ? 28
                        : minor < NEWEST_GLIBC_MINOR ? minor
                                                     : NEWEST_GLIBC_MINOR);
}

static int write_lines(const struct solve *solve, const char *name, const struct texts *lines,
                       struct error *err)
{
    return file_write(arena_format(solve->arena, "%s/%s", solve->scratch, name),
                      bytes_of_text(texts_join(solve->arena, lines, "\n")), err);
}

/* uv must accept conda's versions of whatever conda supplies, and not list it again. */
static int write_constraints(const struct solve *solve, bool beside_conda, struct texts *argv,
                             struct error *err)
{
    struct arena *arena = solve->arena;
    struct texts lines = { 0 };
    LIST_EXTEND(arena, &lines, &solve->recipe->constraints);
    for (size_t i = 0; beside_conda && i < solve->supplied.count; i++) {
        const struct locked_package *package = solve->supplied.items[i];
        const char *project = solve_project_of(arena, package);
        if (!text_is_word(project, "-") || *project == '-')
            continue;
        LIST_ADD(arena, &lines, arena_format(arena, "%s==%s", project, package->version));
        texts_add_all(arena, argv, "--no-emit-package", project, NULL);
    }
    texts_add_all(arena, argv, "--constraint", "constraints.txt", NULL);
    return write_lines(solve, "constraints.txt", &lines, err);
}

/* uv prefers the versions that its output file holds already. */
static int write_preferences(const struct solve *solve, struct texts *argv, struct error *err)
{
    struct texts lines = { 0 };
    LIST_EACH (package, &solve->kept) {
        if (package->kind->origin == ORIGIN_INDEX)
            LIST_ADD(solve->arena, &lines,
                     arena_format(solve->arena, "%s==%s", package->name, package->version));
    }
    texts_add_all(solve->arena, argv, "--output-file", "pins.txt", NULL);
    return write_lines(solve, "pins.txt", &lines, err);
}

/* The recipe's own wheels and source archives bring requirements, but are locked already. */
static struct bytes list_requirements(const struct solve *solve, struct texts *argv)
{
    struct arena *arena = solve->arena;
    struct texts lines = { 0 };
    LIST_EXTEND(arena, &lines, &solve->recipe->pip);
    LIST_EACH (project, &solve->projects) {
        LIST_ADD(arena, &lines, arena_format(arena, "%s @ ./%s", project->key, project->value));
        texts_add_all(arena, argv, "--no-emit-package", project->key,
                      text_ends(project->value, ".whl") ? NULL : "--no-binary", project->key, NULL);
    }
    const char *text = texts_join(arena, &lines, "\n");
    return (struct bytes){ text, strlen(text) };
}

static int describe_run(struct solve *solve, bool beside_conda, struct process *process,
                        struct error *err)
{
    struct arena *arena = solve->arena;

    *process = (struct process){ .folder = solve->scratch };
    /* --python names the interpreter that reads source archives; it is not the target. */
    texts_add_all(arena, &process->argv, solve->solvers.uv, "pip", "compile", "-", "--no-header",
                  "--no-annotate", "--color", "never", "--python", solve->solvers.python,
                  "--python-version", lock_python(solve->lock)->version, "--python-platform",
                  platform_of(arena, solve->recipe), "--only-binary", ":all:", "--cache-dir",
                  arena_format(arena, "%s/uv", solve->solver_folder), NULL);
    process->input = list_requirements(solve, &process->argv);
    if (solver_settings_for_uv(solve, process, err) < 0 ||
        write_preferences(solve, &process->argv, err) < 0)
        return -1;
    return write_constraints(solve, beside_conda, &process->argv, err);
}

/* uv's hints name the projects that have no usable wheel. Returns true if any is new. */
static bool add_hinted_sdists(struct arena *arena, const char *messages, struct texts *sdists)
{
    static const char hint[] = "Wheels are required for `";
    size_t before = sdists->count;
    for (const char *at = messages; (at = strstr(at, hint));) {
        at += strlen(hint);
        const char *project = pypi_project(arena, arena_slice(arena, at, strcspn(at, "`")));
        if (!texts_have(sdists, project))
            LIST_ADD(arena, sdists, project);
    }
    return sdists->count > before;
}

static int read_pins(struct solve *solve, const char *output, const struct texts *sdists,
                     struct locked_packages *pins, struct error *err)
{
    struct arena *arena = solve->arena;
    struct texts lines = texts_split(arena, output, "\r\n");
    *pins = (struct locked_packages){ 0 };
    LIST_EACH (piece, &lines) {
        const char *line = text_trimmed_copy(arena, piece), *version = strstr(line, "==");
        if (!*line || *line == '#')
            continue;
        if (!version)
            return error_set(err, "uv printed '%s' where NAME==VERSION was expected", line);
        struct locked_package *pin = arena_alloc(arena, sizeof(*pin));
        pin->name = pypi_project(arena, line);
        pin->version = arena_slice(arena, version + 2, strcspn(version + 2, " ;"));
        pin->kind = &package_kinds[texts_have(sdists, pin->name) ? KIND_SDIST : KIND_WHEEL];
        if (!solve_omits(solve, pin->name))
            LIST_ADD(arena, pins, pin);
    }
    return 0;
}

static int run_uv(struct solve *solve, bool beside_conda, const struct texts *given,
                  struct locked_packages *pins, struct error *err)
{
    struct arena *arena = solve->arena;
    struct texts sdists = { 0 };
    LIST_EXTEND(arena, &sdists, given);
    LIST_EACH (sdist, &solve->recipe->sdists)
        LIST_ADD(arena, &sdists, pypi_project(arena, sdist));
    for (int round = 0; round < SDIST_ROUNDS; round++) {
        struct process process;
        if (describe_run(solve, beside_conda, &process, err) < 0)
            return -1;
        LIST_EACH (sdist, &sdists)
            texts_add_all(arena, &process.argv, "--no-binary", sdist, NULL);
        if (process_run(arena, &process, err) == 0)
            return read_pins(solve, process.output, &sdists, pins, err);
        if (!add_hinted_sdists(arena, process.messages, &sdists))
            break;
    }
    return error_add_line(err,
                          "Check the recipe's \"pip\" list. To take another version of something "
                          "that conda supplies, such as setuptools, name it there. The target is "
                          "Python %s on glibc %s.",
                          lock_python(solve->lock)->version, solve->recipe->glibc);
}

/* Lists the kept source archives. With `pins`, it lists only those whose version has not moved. */
static struct texts list_kept_sdists(const struct solve *solve, const struct locked_packages *pins)
{
    struct texts names = { 0 };
    LIST_EACH (package, &solve->kept) {
        const struct locked_package *pin =
            pins ? lock_find(&(struct lock){ .packages = *pins }, package->name) : NULL;
        if (package->kind->content == CONTENT_SOURCE &&
            (!pin || text_equal(pin->version, package->version)))
            LIST_ADD(solve->arena, &names, package->name);
    }
    return names;
}

int solve_pypi(struct solve *solve, bool beside_conda, struct locked_packages *pins,
               struct error *err)
{
    if (!lock_python(solve->lock))
        return error_set(err, "the recipe has Python packages but no Python; add one to "
                              "\"conda\", such as \"python=3.9\"");
    /* uv takes any wheel that is named by its path. */
    LIST_EACH (project, &solve->projects) {
        const char *file = project->value, *python = lock_python(solve->lock)->version;
        if (text_ends(file, ".whl") &&
            !wheel_tags_fit(file, solve->recipe->platform, python, solve->recipe->glibc))
            return error_set(err,
                             "%s is not for Python %s on %s Linux with glibc %s; get the wheel "
                             "that is, or change "
                             "the recipe's Python or \"glibc\"",
                             file, python, solve->recipe->platform->title, solve->recipe->glibc);
    }
    if (beside_conda)
        log_line("Solving the Python packages with uv");
    /* uv would leave a pin that has no wheel for a version that has one. If the pin has to move
     * anyway, the new version's wheel is wanted. */
    struct texts kept = list_kept_sdists(solve, NULL), still = { 0 };
    int result = run_uv(solve, beside_conda, &kept, pins, err);
    if (result == 0)
        still = list_kept_sdists(solve, pins);
    return still.count == kept.count ? result : run_uv(solve, beside_conda, &still, pins, err);
}
