/* The conda-forge half of a lock, solved by micromamba. */
#include <string.h>

#include "base/log.h"
#include "formats/pypi.h"
#include "solve/solve.h"

static bool names_project(struct arena *arena, const struct list *requirements, const char *name)
{
    for (size_t i = 0; i < requirements->count; i++) {
        if (text_equal(pypi_project(arena, requirements->items[i]), pypi_project(arena, name)))
            return true;
    }
    return false;
}

/* conda-forge's tzdata, for one, is not PyPI's project of that name. */
static bool is_python_project(struct arena *arena, const struct json *record)
{
    JSON_EACH (dependency, json_get(record, "depends")) {
        if (json_text(dependency) &&
            text_equal(pypi_project(arena, json_text(dependency)), "python"))
            return !text_equal(json_get_text(record, "name"), "python_abi");
    }
    return false;
}

static int add_record(struct solve *solve, const struct json *record, struct error *err)
{
    struct arena *arena = solve->arena;
    struct lock_file *file = arena_alloc(arena, sizeof(*file));
    *file = (struct lock_file){
        .kind = LOCK_CONDA,
        .name = json_get_text(record, "name"),
        .version = json_get_text(record, "version"),
        .file = json_get_text(record, "fn"),
        .sha256 = json_get_text(record, "sha256"),
        .license = json_get_text(record, "license"),
        .subdir = json_get_text(record, "subdir"),
        .size_bytes = json_count(json_get(record, "size")),
    };
    if (!file->name || !file->version || !file->file || !file->subdir || !file->sha256 ||
        !*file->sha256)
        return error_set(
            err,
            "the channel gives no SHA-256 for '%s', so it cannot be locked; ask for a newer build",
            file->file ? file->file : "a package");
    if (file->license && !*file->license)
        file->license = NULL;
    if (solve_omits(solve, file->name))
        return 0;
    if (text_equal(file->name, "cudatoolkit-dev"))
        return error_set(
            err, "cudatoolkit-dev is only a script that downloads an installer, and "
                 "tfbundle runs no package's scripts; use cudatoolkit or the cuda-* packages");
    if (is_python_project(arena, record)) {
        bool by_pip = names_project(arena, &solve->recipe->pip, file->name);
        if (by_pip && names_project(arena, &solve->recipe->conda, file->name))
            return error_set(err,
                             "the recipe names '%s' under both \"conda\" and \"pip\"; keep one",
                             file->name);
        if (by_pip)
            return 0;
        list_add(arena, &solve->supplied, file);
    }
    list_add(arena, &solve->lock->files, file);
    return 0;
}

static struct process describe_run(struct solve *solve)
{
    struct arena *arena = solve->arena;
    const struct recipe *recipe = solve->recipe;
    struct process process = { 0 };
    /* Left to itself, micromamba applies the user's mirrors and credentials to the channel's name.
     */
    const char *channel =
        solve->sources.conda_is_chosen ? solve->sources.conda.value : "conda-forge";
    list_add_all(arena, &process.argv, "micromamba", "create", "--dry-run", "--json", "--yes",
                 "--no-pin", "--platform", "linux-64", "--override-channels", "--channel", channel,
                 "--root-prefix", arena_format(arena, "%s/solver", solve->store), "--prefix",
                 arena_format(arena, "%s/never-created", solve->scratch), NULL);
    if (solve->sources.ca_file.value)
        list_add_all(arena, &process.argv, "--cacert-path", solve->sources.ca_file.value, NULL);
    list_extend(arena, &process.argv, &recipe->conda);
    list_add_all(arena, &process.environment,
                 arena_format(arena, "CONDA_OVERRIDE_GLIBC=%s", recipe->glibc),
                 arena_format(arena, "CONDA_OVERRIDE_CUDA=%s", recipe->cuda ? recipe->cuda : ""),
                 "CONDA_OVERRIDE_LINUX=3.10", "CONDA_OVERRIDE_ARCHSPEC=x86_64",
                 "MAMBA_ADD_PIP_AS_PYTHON_DEPENDENCY=true", "CONDA_PREFIX", "CONDA_SUBDIR", NULL);
    return process;
}

int solve_conda(struct solve *solve, struct error *err)
{
    struct arena *arena = solve->arena;
    if (!process_find(arena, "micromamba"))
        return error_set(err, "locking conda packages needs micromamba on PATH; it is a single "
                              "file that installs without root");
    log_line("Solving %s with micromamba", list_join(arena, &solve->recipe->conda, ", "));
    struct process process = describe_run(solve);
    int result = process_run(arena, &process, err);

    auto_error struct error not_json = { 0 };
    struct json *answer = NULL;
    json_parse(arena, "micromamba's answer", (struct bytes){ process.output, process.output_size },
               &answer, &not_json);
    if (result < 0) {
        JSON_EACH (entry, json_get(answer, "log_history")) {
            if (json_get_text(entry, "message"))
                error_add_line(err, "%s", json_get_text(entry, "message"));
        }
        return error_add_line(err, "Check the recipe's \"conda\" list, and 'tfbundle sources'.");
    }
    const struct json *records = json_get(json_get(answer, "actions"), "LINK");
    if (!records)
        return error_set(err, "micromamba listed no packages; version 2 or later is needed");
    JSON_EACH (record, records) {
        if (add_record(solve, record, err) < 0)
            return -1;
    }
    return 0;
}
