#include "solve/uv.h"

#include "base/embedded.h"
#include "common/versions.h"
#include "packaging/pypi.h"
#include "solve/indexes.h"
#include "solve/solver_settings.h"

/* uv knows only these releases of glibc 2 as targets. */
static const int glibc_minors[] = { 17, 28, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40 };

const char *uv_glibc_for(struct arena *arena, int minor)
{
    size_t i = 0;
    while (i < COUNT_OF(glibc_minors) && glibc_minors[i] < minor)
        i++;
    return arena_format(arena, "2.%d", i < COUNT_OF(glibc_minors) ? glibc_minors[i] : minor);
}

static const char *platform_of(const struct solve *solve, const char *glibc)
{
    size_t i = COUNT_OF(glibc_minors) - 1;
    while (i > 0 && glibc_minors[i] > version_part(glibc, 1))
        i--;
    return arena_format(solve->arena, "%s-manylinux_2_%d", solve->recipe->platform->machine,
                        glibc_minors[i]);
}

static int write_text(const struct solve *solve, const char *name, const char *text,
                      struct error *err)
{
    return file_write(arena_format(solve->arena, "%s/%s", solve->scratch, name),
                      bytes_of_text(text), err);
}

static const char *settings_text(const struct solve *solve, const struct uv_request *request)
{
    struct arena *arena = solve->arena;
    auto_buffer struct buffer text = { 0 };
    buffer_format(&text, "%s", indexes_settings(solve, request));
    LIST_EACH (project, &request->unread)
        buffer_format(&text, "[[dependency-metadata]]\nname = \"%s\"\n", project);
    return arena_copy(arena, buffer_text(&text));
}

/* uv prefers the versions that its output file holds already.  */
static const char *preferences_text(struct arena *arena, const struct locked_packages *preferred,
                                    bool is_pylock)
{
    auto_buffer struct buffer text = { 0 };
    buffer_format(&text, "%s",
                  is_pylock ? "lock-version = \"1.0\"\ncreated-by = \"tfbundle\"\n" : "");
    LIST_EACH (package, preferred) {
        if (package->kind->origin == ORIGIN_INDEX)
            buffer_format(
                &text, is_pylock ? "[[packages]]\nname = \"%s\"\nversion = \"%s\"\n" : "%s==%s\n",
                package->name, package->version);
    }
    if (is_pylock && !strstr(buffer_text(&text), "[["))
        buffer_format(&text, "packages = []\n");
    return arena_copy(arena, buffer_text(&text));
}

static int run(const struct solve *solve, const struct uv_request *request, const char *output,
               struct process *process, struct error *err)
{
    struct arena *arena = solve->arena;
    const char *tied = indexes_project(solve, request);
    struct texts constraints = indexes_constraints(solve, request);
    LIST_EXTEND(arena, &constraints, &request->constraints);
    const struct pair files[] = {
        { "start/pyproject.toml", tied ? tied : "" },
        { "uv.toml", settings_text(solve, request) },
        { "constraints.txt", texts_join(arena, &constraints, "\n") },
        { "overrides.txt", texts_join(arena, &request->overrides, "\n") },
        { "sitecustomize.py", request->reader
                                  ? embedded_find("host/read_offline.py").data
                                  : "raise SystemExit('no source archive is run yet')\n" },
        { "start/encodings.py", embedded_find("host/enter_sandbox.py").data },
        { "start/sitecustomize.py", embedded_find("host/enter_sandbox.py").data },
        { "tfbundle_mocks.py", embedded_find("host/tfbundle_mocks.py").data },
        { output, preferences_text(arena, &request->preferred, text_ends(output, ".toml")) },
    };
    const char *start = arena_format(arena, "%s/start", solve->scratch);
    if (folder_create(start, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (write_text(solve, files[i].key, files[i].value, err) < 0)
            return -1;
    }
    /* Only a Python in the store may keep the bytecode of what it imports. */
    bool is_in_store = request->reader && path_is_within(request->reader, solve->solver_folder);
    process->folder = solve->scratch;
    process->input = bytes_of_text(texts_join(arena, &request->lines, "\n"));
    /* What a source archive requires may depend on the Python that read it, so each has a cache. */
    texts_add_all(
        arena, &process->argv, solve->solvers.uv, "pip", "compile", "-", "--no-header",
        "--annotation-style=line", "--emit-index-annotation", "--color", "never", "--config-file",
        "uv.toml", "--output-file", output, "--python",
        request->reader ? request->reader : solve->solvers.python, "--python-version",
        request->python, "--python-platform", platform_of(solve, request->glibc), "--cache-dir",
        arena_format(arena, "%s/uv/%d", solve->solver_folder, version_part(request->python, 1)),
        request->is_isolated ? NULL : "--no-build-isolation", NULL);
    if (request->is_offline)
        LIST_ADD(arena, &process->argv, "--offline");
    if (tied)
        LIST_ADD(arena, &process->argv, "start/pyproject.toml");
    if (constraints.count)
        LIST_ADD(arena, &process->argv, "--constraint=constraints.txt");
    if (request->overrides.count)
        LIST_ADD(arena, &process->argv, "--override=overrides.txt");
    if (request->day)
        texts_add_all(arena, &process->argv, "--exclude-newer",
                      arena_format(arena, "%sT23:59:59Z", request->day), NULL);
    LIST_EXTEND(arena, &process->argv, &request->options);
    texts_add_all(arena, &process->environment, arena_format(arena, "PYTHONPATH=%s", start),
                  arena_format(arena, "TFBUNDLE_PROGRAM=/proc/%d/exe", getpid()),
                  arena_format(arena, "TFBUNDLE_SCRATCH=%s", solve->scratch), NULL);
    texts_add_all(arena, &process->environment, "PYTHONHOME", "PYTHONNOUSERSITE=1", "UV_NO_WRAP=1",
                  is_in_store ? "PYTHONDONTWRITEBYTECODE" : "PYTHONDONTWRITEBYTECODE=1",
                  request->refused ? arena_format(arena, "TFBUNDLE_REFUSED=%s",
                                                  texts_join(arena, request->refused, " "))
                                   : "TFBUNDLE_REFUSED",
                  request->has_mocks ? "TFBUNDLE_MOCKS=1" : "TFBUNDLE_MOCKS", NULL);
    if (solver_settings_for_uv(solve, process, err) < 0)
        return -1;
    return process_run(arena, process, err);
}

int uv_compile(const struct solve *solve, const struct uv_request *request,
               struct pylock_packages *packages, struct complaint *complaint, struct error *err)
{
    struct process process = { 0 };
    int result = run(solve, request, "pylock.toml", &process, err);
    *complaint = complaint_of_uv(solve->arena, result < 0 && process.messages && !interrupt_signal()
                                                   ? process.messages
                                                   : "");
    *packages = (struct pylock_packages){ 0 };
    if (result == 0)
        return pylock_read(solve->arena, process.output, packages, err);
    indexes_explain(solve, request, complaint, err);
    return -1;
}

int uv_install(const struct solve *solve, const struct uv_request *request, const char *folder,
               struct error *err)
{
    struct arena *arena = solve->arena;
    struct process process = { .folder = solve->scratch };
    texts_add_all(arena, &process.argv, solve->solvers.uv, "pip", "install", "--no-deps",
                  "--only-binary=:all:", "--no-cache", "--config-file", "uv.toml", "--target",
                  folder, "--python", solve->solvers.python, "--python-version", request->python,
                  "--python-platform", platform_of(solve, request->glibc), NULL);
    LIST_EXTEND(arena, &process.argv, &request->lines);
    LIST_ADD(arena, &process.environment, arena_format(arena, "TMPDIR=%s", solve->scratch));
    if (write_text(solve, "uv.toml", settings_text(solve, request), err) < 0 ||
        solver_settings_for_uv(solve, &process, err) < 0)
        return -1;
    return process_run(arena, &process, err);
}

/* A line is such as "idna==3.7  # via anyio, requests". */
static void add_edges(struct solve *solve, const char *line)
{
    struct arena *arena = solve->arena;
    const char *via = strstr(line, "# via ");
    if (!via)
        return;
    struct texts projects = texts_split(arena, via + strlen("# via "), ", ");
    LIST_EACH (project, &projects)
        LIST_ADD(arena, &solve->edges,
                 ARENA_NEW(arena, struct pair, project, pypi_project(arena, line)));
}

static bool has_every_pin(const struct solve *solve, const char *output)
{
    struct texts words = texts_split(solve->arena, output, " \n");
    LIST_EACH (pin, &solve->pins) {
        if (!texts_have(&words, arena_format(solve->arena, "%s==%s", pin->name, pin->version)))
            return false;
    }
    return true;
}

/* Only uv's other format names the index, and what requires each package. */
int uv_find_origins(struct solve *solve, struct error *err)
{
    const struct locked_packages *pins = &solve->pins;
    struct uv_request again = *solve->request, cached = again;
    struct process process = { 0 };
    if (solve->is_trial && !indexes_are_several(solve))
        return 0;
    again.preferred = cached.preferred = *pins;
    cached.is_offline = true;
    /* The last run left all that this one needs in uv's cache, unless a server forbids that. */
    if (indexes_are_several(solve) || run(solve, &cached, "pins.txt", &process, IGNORE_ERROR) < 0 ||
        !has_every_pin(solve, process.output)) {
        process = (struct process){ 0 };
        if (run(solve, &again, "pins.txt", &process, err) < 0)
            return -1;
    }
    struct texts lines = texts_split(solve->arena, process.output, "\n");
    solve->edges = (struct pairs){ 0 };
    LIST_EACH (line, &lines)
        add_edges(solve, line);
    for (size_t i = 1; i < lines.count; i++) {
        const char *printed = text_after(lines.items[i], "    # from ");
        LIST_EACH (pin, pins) {
            if (printed && text_equal(pin->name, pypi_project(solve->arena, lines.items[i - 1])) &&
                indexes_set_origin(solve, pin, printed, err) < 0)
                return -1;
        }
    }
    return 0;
}
