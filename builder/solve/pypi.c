/* The PyPI half of a lock: uv chooses the versions. */
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "common/versions.h"
#include "packaging/pypi.h"
#include "packaging/requirement.h"
#include "solve/solve.h"

enum {
    SDIST_ROUNDS = 12
};

/* uv knows only some glibc releases as targets. */
static const char *platform_of(struct arena *arena, const char *glibc)
{
    if (version_compare(glibc, "2.28") < 0)
        return "x86_64-manylinux2014";
    if (version_compare(glibc, "2.31") < 0)
        return "x86_64-manylinux_2_28";
    return arena_format(arena, "x86_64-manylinux_2_%s", strchr(glibc, '.') + 1);
}

static int write_lines(const struct solve *solve, const char *name, const struct list *lines,
                       struct error *err)
{
    const char *text = list_join(solve->arena, lines, "\n");
    struct bytes content = { text, strlen(text) };
    return file_replace(arena_format(solve->arena, "%s/%s", solve->scratch, name),
                        stream_of_bytes(&content), err);
}

/* uv must accept conda's versions of whatever conda supplies, and not list it again. */
static int write_constraints(const struct solve *solve, bool beside_conda, struct list *argv,
                             struct error *err)
{
    struct arena *arena = solve->arena;
    struct list lines = { 0 };
    list_extend(arena, &lines, &solve->recipe->constraints);
    for (size_t i = 0; beside_conda && i < solve->supplied.count; i++) {
        const struct locked_package *package = solve->supplied.items[i];
        const char *project = solve_project_of(arena, package);
        if (!text_is_word(project, "-") || *project == '-')
            continue;
        list_add(arena, &lines, arena_format(arena, "%s==%s", project, package->version));
        list_add_all(arena, argv, "--no-emit-package", project, NULL);
    }
    list_add_all(arena, argv, "--constraint", "constraints.txt", NULL);
    return write_lines(solve, "constraints.txt", &lines, err);
}

/* uv prefers the versions that its output file holds already. */
static int write_preferences(const struct solve *solve, struct list *argv, struct error *err)
{
    struct list lines = { 0 };
    for (size_t i = 0; i < solve->kept.count; i++) {
        const struct locked_package *package = solve->kept.items[i];
        if (package->kind == LOCK_WHEEL || package->kind == LOCK_SDIST)
            list_add(solve->arena, &lines,
                     arena_format(solve->arena, "%s==%s", package->name, package->version));
    }
    list_add_all(solve->arena, argv, "--output-file", "pins.txt", NULL);
    return write_lines(solve, "pins.txt", &lines, err);
}

/* The recipe's own wheels and source archives bring requirements, but are locked already. */
static struct bytes list_requirements(const struct solve *solve, struct list *argv)
{
    struct arena *arena = solve->arena;
    struct list lines = { 0 };
    list_extend(arena, &lines, &solve->recipe->pip);
    for (size_t i = 0; i < solve->projects.count; i++) {
        const struct pair *project = solve->projects.items[i];
        list_add(arena, &lines, arena_format(arena, "%s @ ./%s", project->key, project->value));
        list_add_all(arena, argv, "--no-emit-package", project->key,
                     text_ends(project->value, ".whl") ? NULL : "--no-binary", project->key, NULL);
    }
    const char *text = list_join(arena, &lines, "\n");
    return (struct bytes){ text, strlen(text) };
}

static int describe_run(struct solve *solve, bool beside_conda, struct process *process,
                        struct error *err)
{
    struct arena *arena = solve->arena;
    const struct registries *registries = &solve->registries;
    *process = (struct process){ .folder = solve->scratch };
    /* --python names the interpreter that reads source archives; it is not the target. */
    list_add_all(arena, &process->argv, solve->solvers.uv, "pip", "compile", "-", "--no-header",
                 "--no-annotate", "--color", "never", "--python", solve->solvers.python,
                 "--python-version", lock_python(solve->lock)->version, "--python-platform",
                 platform_of(arena, solve->recipe->glibc), "--only-binary", ":all:", "--cache-dir",
                 arena_format(arena, "%s/solver/uv", solve->store), NULL);
    process->input = list_requirements(solve, &process->argv);
    list_add_all(arena, &process->environment, "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL",
                 "UV_FIND_LINKS", "UV_CONSTRAINT", "UV_OVERRIDE", "UV_PYTHON_DOWNLOADS=never",
                 NULL);
    if (registries->pypi.value)
        list_add_all(arena, &process->environment, "UV_NO_CONFIG=1",
                     arena_format(arena, "UV_DEFAULT_INDEX=%s", registries->pypi.value), NULL);
    if (registries->ca_file.value)
        list_add(arena, &process->environment,
                 arena_format(arena, "SSL_CERT_FILE=%s", registries->ca_file.value));
    if (write_preferences(solve, &process->argv, err) < 0)
        return -1;
    return write_constraints(solve, beside_conda, &process->argv, err);
}

/* uv's hints name the projects that have no usable wheel. True if any is new. */
static bool add_hinted_sdists(struct arena *arena, const char *messages, struct list *sdists)
{
    static const char hint[] = "Wheels are required for `";
    size_t before = sdists->count;
    for (const char *at = messages; (at = strstr(at, hint));) {
        at += strlen(hint);
        const char *project = pypi_project(arena, arena_slice(arena, at, strcspn(at, "`")));
        if (!list_has(sdists, project))
            list_add(arena, sdists, project);
    }
    return sdists->count > before;
}

static int read_pins(struct solve *solve, const char *output, const struct list *sdists,
                     struct list *pins, struct error *err)
{
    struct arena *arena = solve->arena;
    struct list lines = list_split(arena, output, "\r\n");
    *pins = (struct list){ 0 };
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = text_trim(lines.items[i]), *version = strstr(line, "==");
        if (!*line || *line == '#')
            continue;
        if (!version)
            return error_set(err, "uv printed '%s' where NAME==VERSION was expected", line);
        struct locked_package *pin = arena_alloc(arena, sizeof(*pin));
        pin->name = pypi_project(arena, line);
        pin->version = arena_slice(arena, version + 2, strcspn(version + 2, " ;"));
        pin->kind = list_has(sdists, pin->name) ? LOCK_SDIST : LOCK_WHEEL;
        if (!solve_omits(solve, pin->name))
            list_add(arena, pins, pin);
    }
    return 0;
}

static int run_uv(struct solve *solve, bool beside_conda, const struct list *given,
                  struct list *pins, struct error *err)
{
    struct arena *arena = solve->arena;
    struct list sdists = { 0 };
    list_extend(arena, &sdists, given);
    for (size_t i = 0; i < solve->recipe->sdists.count; i++)
        list_add(arena, &sdists, pypi_project(arena, solve->recipe->sdists.items[i]));
    for (int round = 0; round < SDIST_ROUNDS; round++) {
        struct process process;
        if (describe_run(solve, beside_conda, &process, err) < 0)
            return -1;
        for (size_t i = 0; i < sdists.count; i++)
            list_add_all(arena, &process.argv, "--no-binary", sdists.items[i], NULL);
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

/* The kept source archives; with `pins`, only those that are still at their version there. */
static struct list list_kept_sdists(const struct solve *solve, const struct list *pins)
{
    struct list names = { 0 };
    for (size_t i = 0; i < solve->kept.count; i++) {
        const struct locked_package *package = solve->kept.items[i];
        const struct locked_package *pin =
            pins ? lock_find(&(struct lock){ .packages = *pins }, package->name) : NULL;
        if (package->kind == LOCK_SDIST && (!pin || text_equal(pin->version, package->version)))
            list_add(solve->arena, &names, package->name);
    }
    return names;
}

int solve_pypi(struct solve *solve, bool beside_conda, struct list *pins, struct error *err)
{
    if (!lock_python(solve->lock))
        return error_set(err, "the recipe has Python packages but no Python; add one to "
                              "\"conda\", such as \"python=3.9\"");
    /* uv takes any wheel that is named by its path. */
    for (size_t i = 0; i < solve->projects.count; i++) {
        const char *file = ((struct pair *)solve->projects.items[i])->value,
                   *python = lock_python(solve->lock)->version;
        if (text_ends(file, ".whl") && !requirement_wheel_fits(file, python, solve->recipe->glibc))
            return error_set(err,
                             "%s is not for Python %s on x86-64 Linux with glibc %s; get the wheel "
                             "that is, or change "
                             "the recipe's Python or \"glibc\"",
                             file, python, solve->recipe->glibc);
    }
    if (beside_conda)
        log_line("Solving the Python packages with uv");
    /* uv would leave a pin that has no wheel for a version that has one. If the pin has to move
     * anyway, the new version's wheel is wanted. */
    struct list kept = list_kept_sdists(solve, NULL), still = { 0 };
    int result = run_uv(solve, beside_conda, &kept, pins, err);
    if (result == 0)
        still = list_kept_sdists(solve, pins);
    return still.count == kept.count ? result : run_uv(solve, beside_conda, &still, pins, err);
}
