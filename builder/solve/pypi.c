/* The PyPI half of a lock: uv chooses the versions. */
#include "formats/pypi.h"

#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "common/versions.h"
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

/* The name on PyPI of what a conda package installs. */
static const char *project_of(struct arena *arena, const struct lock_file *file)
{
    char *project = pypi_project(arena, file->name);
    if (text_ends(project, "-base"))
        *strrchr(project, '-') = '\0';
    return text_equal(project, "pytorch") ? "torch" : project;
}

/* uv must accept conda's versions of whatever conda supplies, and not list it again. */
static int exclude_supplied(struct solve *solve, struct list *argv, struct error *err)
{
    struct arena *arena = solve->arena;
    auto_buffer struct buffer pins = { 0 };
    for (size_t i = 0; i < solve->supplied.count; i++) {
        const struct lock_file *file = solve->supplied.items[i];
        const char *project = project_of(arena, file);
        if (!text_is_word(project, "-") || *project == '-')
            continue;
        buffer_format(&pins, "%s==%s\n", project, file->version);
        list_add_all(arena, argv, "--no-emit-package", project, NULL);
    }
    list_add_all(arena, argv, "--constraint", "from-conda.txt", NULL);
    struct bytes content = { pins.data, pins.size };
    return file_replace(arena_format(arena, "%s/from-conda.txt", solve->scratch),
                        stream_of_bytes(&content), err);
}

static int describe_run(struct solve *solve, struct process *process, struct error *err)
{
    struct arena *arena = solve->arena;
    const struct sources *sources = &solve->sources;
    const char *requirements = list_join(arena, &solve->recipe->pip, "\n");
    *process = (struct process){ .folder = solve->scratch,
                                 .input = { requirements, strlen(requirements) } };
    /* --python names the interpreter that reads source archives; it is not the target. */
    list_add_all(arena, &process->argv, "uv", "pip", "compile", "-", "--no-header", "--no-annotate",
                 "--color", "never", "--python", "python3", "--python-version",
                 lock_python(solve->lock)->version, "--python-platform",
                 platform_of(arena, solve->recipe->glibc), "--only-binary", ":all:", "--cache-dir",
                 arena_format(arena, "%s/solver/uv", solve->store), NULL);
    list_add_all(arena, &process->environment, "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL",
                 "UV_FIND_LINKS", "UV_CONSTRAINT", "UV_OVERRIDE", "UV_PYTHON_DOWNLOADS=never",
                 NULL);
    if (sources->pypi.value)
        list_add_all(arena, &process->environment, "UV_NO_CONFIG=1",
                     arena_format(arena, "UV_DEFAULT_INDEX=%s", sources->pypi.value), NULL);
    if (sources->ca_file.value)
        list_add(arena, &process->environment,
                 arena_format(arena, "SSL_CERT_FILE=%s", sources->ca_file.value));
    return exclude_supplied(solve, &process->argv, err);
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
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = text_trim(lines.items[i]), *version = strstr(line, "==");
        if (!*line || *line == '#')
            continue;
        if (!version)
            return error_set(err, "uv printed '%s' where NAME==VERSION was expected", line);
        struct lock_file *pin = arena_alloc(arena, sizeof(*pin));
        pin->name = pypi_project(arena, line);
        pin->version = arena_slice(arena, version + 2, strcspn(version + 2, " ;"));
        pin->kind = list_has(sdists, pin->name) ? LOCK_SDIST : LOCK_WHEEL;
        if (solve_omits(solve, pin->name))
            continue;
        if (pin->kind == LOCK_SDIST)
            log_line("  %s %s is taken as a source archive, which must be pure Python", pin->name,
                     pin->version);
        list_add(arena, pins, pin);
    }
    return 0;
}

int solve_pypi(struct solve *solve, struct list *pins, struct error *err)
{
    struct arena *arena = solve->arena;
    if (!lock_python(solve->lock))
        return error_set(err, "the recipe has \"pip\" packages but no Python; add one to "
                              "\"conda\", such as \"python=3.9\"");
    if (!process_find(arena, "uv"))
        return error_set(
            err, "locking PyPI packages needs uv on PATH; 'pip install --user uv' installs it");
    sources_ask_pip(arena, &solve->sources);
    log_line("Solving %s with uv", list_join(arena, &solve->recipe->pip, ", "));

    struct list sdists = { 0 };
    for (size_t i = 0; i < solve->recipe->sdists.count; i++)
        list_add(arena, &sdists, pypi_project(arena, solve->recipe->sdists.items[i]));
    for (int round = 0; round < SDIST_ROUNDS; round++) {
        struct process process;
        if (describe_run(solve, &process, err) < 0)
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
                          "that conda supplies, such as setuptools, name it there.");
}
