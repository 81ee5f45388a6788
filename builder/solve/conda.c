/* micromamba solves the conda-forge half of a lock. */

#include "base/process.h"

#include "packaging/names_table.h"
#include "packaging/pypi.h"
#include "solve/solver_settings.h"

enum {
    PIN_ROUNDS = 8
};

const char *solve_project_of(struct arena *arena, const struct locked_package *package)
{
    char *project = pypi_project(arena, package->name);
    const char *renamed = names_table_pypi_name(names_table_load(), project);
    if (text_ends(project, "-base"))
        *strrchr(project, '-') = '\0';
    return renamed ? renamed : framework_pypi_name(project);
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

static int add_record(struct solve *solve, const struct json *record, struct locked_packages *files,
                      struct error *err)
{
    struct arena *arena = solve->arena;
    struct locked_package *package = ARENA_NEW(
        arena, struct locked_package, .kind = &package_kinds[KIND_CONDA],
        .name = json_get_text(record, "name"), .version = json_get_text(record, "version"),
        .file = json_get_text(record, "fn"), .sha256 = json_get_text(record, "sha256"),
        .license = json_get_text(record, "license"), .subdir = json_get_text(record, "subdir"),
        .size_bytes = json_count(json_get(record, "size")));
    if (!package->name || !package->version || !package->file || !package->subdir ||
        !package->sha256 || !*package->sha256)
        return error_set(
            err,
            "the channel gives no SHA-256 for '%s', so it cannot be locked; ask for a newer build",
            package->file ? package->file : "a package");
    if (package->license && !*package->license)
        package->license = NULL;
    JSON_EACH (need, json_get(record, "depends")) {
        const char *spec = json_text(need);
        if (spec)
            LIST_ADD(arena, &package->depends, arena_slice(arena, spec, strcspn(spec, " =<>!~[")));
    }
    if (solve_omits(solve, package->name))
        return 0;
    if (text_equal(package->name, "cudatoolkit-dev"))
        return error_set(
            err, "cudatoolkit-dev is only a script that downloads an installer, and "
                 "tfbundle runs no package's scripts; use cudatoolkit or the cuda-* packages");
    if (is_python_project(arena, record)) {
        /* Stacks limit conda's setuptools, and a project may still pin its own. */
        if (solve_is_named(solve, solve_project_of(arena, package)) &&
            solve_names(solve, &solve->recipe->conda, package->name) &&
            !text_equal(package->name, "setuptools"))
            return error_set(err,
                             "the recipe names '%s' under both \"conda\" and \"pip\"; keep one",
                             package->name);
        LIST_ADD(arena, &solve->shared, package);
    }
    LIST_ADD(arena, files, package);
    return 0;
}

void solve_drop_shared(struct solve *solve)
{
    struct locked_packages rest = { 0 };
    struct map dropped = { 0 };
    solve->supplied = (struct locked_packages){ 0 };
    LIST_EACH (package, &solve->shared) {
        if (solve_is_named(solve, solve_project_of(solve->arena, package)))
            map_put(solve->arena, &dropped, package->file, package);
        else
            LIST_ADD(solve->arena, &solve->supplied, package);
    }
    LIST_EACH (package, &solve->lock->packages)
        LIST_ADD(solve->arena, &rest, map_get(&dropped, package->file) ? NULL : package);
    solve->lock->packages = rest;
}

/* `seen` holds the packages that were searched already. */
static bool needs_framework(struct solve *solve, const struct json *records, const char *name,
                            struct texts *seen)
{
    const struct framework *framework = framework_of_package(name);
    if (texts_have(seen, name))
        return false;
    LIST_ADD(solve->arena, seen, name);
    if (framework &&
        (solve_is_named(solve, framework->name) || solve_is_named(solve, framework->pypi[0])))
        return true;
    JSON_EACH (record, records) {
        JSON_EACH (need, text_equal(json_get_text(record, "name"), name)
                             ? json_get(record, "depends")
                             : NULL) {
            const char *spec = json_text(need) ? json_text(need) : "";
            if (needs_framework(solve, records,
                                arena_slice(solve->arena, spec, strcspn(spec, " =<>!~")), seen))
                return true;
        }
    }
    return false;
}

/* conda-forge's build of the framework would take the place of the stack's GPU build. */
static int check_one_framework(struct solve *solve, const struct json *records, struct error *err)
{
    struct texts culprits = { 0 };
    LIST_EACH (spec, &solve->recipe->conda) {
        struct texts seen = { 0 };
        const char *name = arena_slice(solve->arena, spec, strcspn(spec, " =<>!~"));
        if (!framework_of_package(name) && needs_framework(solve, records, name, &seen))
            LIST_ADD(solve->arena, &culprits, pypi_project(solve->arena, name));
    }
    if (culprits.count == 0)
        return 0;
    solve->complaint = (struct complaint){ COMPLAINT_SECOND_FRAMEWORK, .projects = culprits };
    return error_set(err,
                     "conda-forge's %s would bring a second copy of the framework; move that from "
                     "\"conda\" to \"pip\"",
                     texts_join(solve->arena, &culprits, ", "));
}

static struct process describe_run(struct solve *solve, const struct texts *pins)
{
    struct arena *arena = solve->arena;
    const struct recipe *recipe = solve->recipe;
    struct process process = { 0 };
    texts_add_all(arena, &process.argv, solve->solvers.micromamba, "create", "--dry-run", "--json",
                  "--yes", "--platform", recipe->platform->conda_subdir, "--root-prefix",
                  solve->solver_folder, "--prefix",
                  arena_format(arena, "%s/never-created", solve->scratch), NULL);
    if (pins->count)
        LIST_ADD(arena, &process.environment,
                 arena_format(arena, "MAMBA_PINNED_PACKAGES=%s", texts_join(arena, pins, ",")));
    else
        LIST_ADD(arena, &process.argv, "--no-pin");
    LIST_EXTEND(arena, &process.argv, &recipe->conda);
    LIST_EXTEND(arena, &process.argv, &solve->libraries);
    texts_add_all(arena, &process.environment,
                  arena_format(arena, "CONDA_OVERRIDE_GLIBC=%s", recipe->glibc),
                  arena_format(arena, "CONDA_OVERRIDE_CUDA=%s", recipe->cuda ? recipe->cuda : ""),
                  "CONDA_OVERRIDE_LINUX=3.10",
                  arena_format(arena, "CONDA_OVERRIDE_ARCHSPEC=%s", recipe->platform->machine),
                  "MAMBA_ADD_PIP_AS_PYTHON_DEPENDENCY=true", "CONDA_PREFIX", "CONDA_SUBDIR", NULL);
    return process;
}

/* A pin limits a package without asking for it. */
static struct texts list_pins(const struct solve *solve, const struct texts *steering)
{
    struct arena *arena = solve->arena;
    struct texts pins = { 0 };
    LIST_EACH (package, &solve->kept) {
        const char *build = strrchr(package->file, '-');
        if (package->kind->origin != ORIGIN_CONDA || !build ||
            solve_names(solve, steering, package->name))
            continue;
        build++;
        size_t length = strlen(build) - strlen(text_ends(build, ".conda")     ? ".conda"
                                               : text_ends(build, ".tar.bz2") ? ".tar.bz2"
                                                                              : "");
        LIST_ADD(arena, &pins,
                 arena_format(arena, "%s ==%s %.*s", package->name, package->version, (int)length,
                              build));
    }
    return pins;
}

/* micromamba has no soft preferences, so the pins that it blames are dropped. If it names none, all
 * are. */
static struct texts pins_not_blamed(struct arena *arena, const struct texts *pins,
                                    const char *complaint)
{
    struct texts rest = { 0 };
    LIST_EACH (pin, pins) {
        if (!strstr(complaint, arena_format(arena, "pin on %.*s ", (int)strcspn(pin, " "), pin)))
            LIST_ADD(arena, &rest, pin);
    }
    return rest.count < pins->count ? rest : (struct texts){ 0 };
}

static int run_micromamba(struct solve *solve, const struct texts *pins, bool is_first,
                          struct json **answer, struct error *err)
{
    struct process process = describe_run(solve, pins);
    const char *key =
        arena_format(solve->arena, "%s %s", texts_join(solve->arena, &process.argv, " "),
                     texts_join(solve->arena, &process.environment, " "));
    *answer = map_get(solve->answers, key);
    if (*answer)
        return 0;
    if (is_first)
        log_line("Solving %s with micromamba",
                 texts_join(solve->arena, &solve->recipe->conda, ", "));
    if (solver_settings_for_micromamba(solve, &process, err) < 0)
        return -1;
    int result = process_run(solve->arena, &process, err);
    auto_error struct error not_json = { 0 };
    json_parse(solve->arena, "micromamba's answer",
               (struct bytes){ process.output, process.output_size }, answer, &not_json);
    JSON_EACH (entry, json_get(*answer, "log_history")) {
        if (result < 0 && json_get_text(entry, "message"))
            error_add_line(err, "%s", json_get_text(entry, "message"));
    }
    map_put(solve->arena, solve->answers, key, result == 0 ? *answer : NULL);
    return result;
}

static const struct json *records_of(const struct json *answer)
{
    return json_get(json_get(answer, "actions"), "LINK");
}

int solve_conda(struct solve *solve, const struct texts *steering, struct locked_packages *files,
                struct error *err)
{
    struct arena *arena = solve->arena;

    struct texts kept = list_pins(solve, steering), limits = *steering;
    struct json *answer = NULL;
    bool has_seen_splits = false;
    for (int round = 1;; round++) {
        struct texts pins = { 0 };
        LIST_EXTEND(arena, &pins, &limits);
        LIST_EXTEND(arena, &pins, &kept);
        if (run_micromamba(solve, &pins, round == 1, &answer, err) == 0) {
            if (has_seen_splits || !solve_avoid_unsplit(solve, records_of(answer), &limits))
                break;
            has_seen_splits = true;
            continue;
        }
        /* A channel that cannot be reached is no reason to give up a pin. */
        if (interrupt_signal() || !json_get(answer, "solver_problems"))
            return error_add_line(err,
                                  "Check the recipe's \"conda\" list, and 'tfbundle sources'.");
        if (pins.count == 0) {
            solve->complaint = complaint_of_micromamba(arena, err->message, &solve->recipe->conda);
            return -1;
        }
        struct texts *yielding = kept.count ? &kept : &limits;
        *yielding = pins_not_blamed(arena, yielding, round < PIN_ROUNDS ? err->message : "");
    }
    const struct json *records = records_of(answer);
    if (!records)
        return error_set(err, "micromamba listed no packages");
    LIST_EACH (limit, steering) {
        if (strstr(limit, " <=") && !texts_have(&limits, limit))
            solve_note(solve, "conda's %s is newer than the date, because %s cannot be installed",
                       pypi_project(arena, limit), limit);
    }
    solve->supplied = solve->shared = (struct locked_packages){ 0 };
    JSON_EACH (record, records) {
        if (add_record(solve, record, files, err) < 0)
            return -1;
    }
    return check_one_framework(solve, records, err);
}
