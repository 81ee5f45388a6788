/* This pins what source archives are built with: their own requirements, and the compilers. */

#include "base/embedded.h"
#include "base/hash.h"
#include "common/versions.h"
#include "packaging/marker.h"
#include "packaging/pypi.h"
#include "packaging/requirement.h"
#include "recipe/cuda_sources.h"
#include "recipe/recipe_keys.h"
#include "solve/adjust.h"
#include "solve/releases.h"
#include "solve/solver_settings.h"
#include "solve/source_needs.h"
#include "solve/target_python.h"
#include "solve/uv.h"
#include "store/store.h"

#define CRATES "https://static.crates.io/crates"

/* Locking reaches the index through its own programs. pip is stopped before it runs anything. */
static int download_with_pip(struct solve *solve, struct locked_package *source, struct error *err)
{
    struct arena *arena = solve->arena;
    const char *folder = arena_format(arena, "%s/sources", solve->scratch),
               *path = arena_format(arena, "%s/%s", folder, source->file);
    struct process process = { .folder = folder };
    LIST_EXTEND(arena, &process.argv, &solve->solvers.pip);
    texts_add_all(arena, &process.argv, "download", "--no-deps", "--no-cache-dir", "--no-input",
                  "--disable-pip-version-check", "--ignore-requires-python", "--no-binary",
                  source->name, arena_format(arena, "%s==%s", source->name, source->version), NULL);
    if (folder_create(folder, err) < 0 ||
        file_write(arena_format(arena, "%s/sitecustomize.py", folder),
                   embedded_find("host/keep_archive.py"), err) < 0 ||
        solver_settings_for_pip(solve, &process, err) < 0)
        return -1;
    texts_add_all(arena, &process.environment, arena_format(arena, "TMPDIR=%s", folder),
                  arena_format(arena, "PYTHONPATH=%s", folder),
                  arena_format(arena, "TFBUNDLE_KEEP=%s", path), NULL);
    if (!file_exists(path) && process_run(arena, &process, err) < 0)
        return -1;
    /* An index may have the release in two archives, and pip may have taken the other. */
    source->location = hash_file_is(path, source->sha256) ? path : NULL;
    return 0;
}

static bool needs_pip(const struct solve *solve, const struct locked_package *source)
{
    struct arena *arena = solve->arena;
    bool is_here =
        !source->sha256 || file_exists(store_download_path(arena, solve->store, source->sha256)) ||
        (solve->from && file_exists(arena_format(arena, "%s/%s", solve->from, source->file)));
    return !is_here && source->kind->origin == ORIGIN_INDEX && !source->index && !source->links;
}

int solve_inspect_source(struct solve *solve, const struct locked_package *source,
                         struct json **needs, struct error *err)
{
    struct arena *arena = solve->arena;
    struct locked_package copy = *source;
    struct process process = { .environment = texts_split(arena, "PYTHONPATH PYTHONHOME", " ") };
    const char *python = solve->reader->find_python(solve->reader->context, err), *path = NULL;
    if (!python || (needs_pip(solve, source) && download_with_pip(solve, &copy, err) < 0) ||
        solve_pin_download(solve, &copy, &path, err) < 0)
        return -1;
    texts_add_all(arena, &process.argv, python, "-IB", "-c",
                  embedded_find("host/read_source.py").data, path,
                  source->subdirectory ? source->subdirectory : "", NULL);
    if (process_run(arena, &process, err) < 0)
        return -1;
    return json_parse(arena, "Python's answer", bytes_of_text(process.output), needs, err);
}

static const struct locked_package *find_installed(const struct solve *solve, const char *project)
{
    LIST_EACH (package, &solve->supplied) {
        if (text_equal(solve_project_of(solve->arena, package), project))
            return package;
    }
    const struct locked_package *package = lock_find(solve->lock, project);
    return package && package->kind->origin != ORIGIN_CONDA ? package : NULL;
}

/* What is compiled against numpy or the framework must see the copy that it will run with. */
static bool must_be_the_bundles(const struct solve *solve, const char *project)
{
    return framework_of_project(project)
               ? lock_framework(solve->lock).framework == framework_of_project(project)
               : text_equal(project, "numpy") && find_installed(solve, project);
}

/* Returns no lines if the bundle's own packages meet them all, unless `is_apart`. */
static struct texts list_unmet(const struct solve *solve, const struct texts *requires,
                               bool is_apart)
{
    struct arena *arena = solve->arena;
    struct texts lines = { 0 };
    bool is_met = !is_apart;
    LIST_EACH (line, requires) {
        struct requirement wanted;
        if (requirement_parse(arena, text_after(line, "oldest-supported-numpy") ? "numpy" : line,
                              &wanted, IGNORE_ERROR) < 0 ||
            wanted.url ||
            !marker_holds(wanted.marker, solve->recipe->platform,
                          lock_python_release(arena, solve->lock)) ||
            must_be_the_bundles(solve, wanted.project))
            continue;
        const struct locked_package *installed = find_installed(solve, wanted.project);
        is_met &= installed && installed->kind->content != CONTENT_SOURCE && !*wanted.extras &&
                  requirement_allows(&wanted, installed->version);
        LIST_ADD(arena, &lines, requirement_print(arena, &wanted));
    }
    return is_met ? (struct texts){ 0 } : lines;
}

static struct locked_package *find_tool(const struct solve *solve, const char *file)
{
    LIST_EACH (tool, &solve->lock->build_requirements) {
        if (text_equal(tool->file, file))
            return tool;
    }
    return NULL;
}

static int add_requirement(struct solve *solve, const struct pylock_package *package,
                           const char *source, struct error *err)
{
    struct arena *arena = solve->arena;
    struct locked_packages *tools = &solve->lock->build_requirements, fresh = { 0 };
    struct locked_package *known = find_tool(solve, package->file->name);
    if (known) {
        LIST_ADD(arena, &known->builds, source);
        return 0;
    }
    LIST_ADD(arena, &fresh,
             ARENA_NEW(arena, struct locked_package, &package_kinds[KIND_WHEEL], package->name,
                       package->version, package->file->name, package->file->sha256,
                       .size_bytes = package->file->size_bytes));
    if (solve_pin_files(solve, &fresh, err) < 0)
        return -1;
    LIST_ADD(arena, &fresh.items[0]->builds, source);
    LIST_EXTEND(arena, tools, &fresh);
    return 0;
}

static int solve_requirements(struct solve *solve, const char *source, struct texts lines,
                              struct pylock_packages *packages, struct error *err)
{
    struct arena *arena = solve->arena;
    struct recipe on_pypi = { .platform = solve->recipe->platform };
    struct solve apart = *solve;
    struct uv_request request = { lock_python(solve->lock)->version, solve->recipe->glibc,
                                  solve->recipe->as_of, .lines = lines };
    struct complaint complaint;
    if (request.lines.count == 0)
        return 0;
    apart.recipe = &on_pypi;
    LIST_EACH (tool, &solve->kept_tools.build_requirements) {
        if (texts_have(&tool->builds, source))
            LIST_ADD(arena, &request.preferred, tool);
    }
    texts_add_all(arena, &request.options, "--only-binary", ":all:", NULL);
    int result = uv_compile(&apart, &request, packages, &complaint, err);
    /* The date is only a preference. */
    if (result < 0 && request.day && !interrupt_signal()) {
        request.day = NULL;
        result = uv_compile(&apart, &request, packages, &complaint, err);
    }
    if (result < 0)
        return error_wrap(err, "what it is built with (%s) needs wheels",
                          texts_join(arena, &request.lines, ", "));
    return 0;
}

/* A source whose requirements came from running setuptools is built with that same setuptools.
 * Only what the source declares outranks that, because the reader does not enforce it. */
static int pin_requirements(struct solve *solve, const struct locked_package *source,
                            const struct json *needs, struct error *err)
{
    struct arena *arena = solve->arena;
    struct texts declared = { 0 }, with_reader = { 0 };
    struct pylock_packages packages = { 0 };
    auto_error struct error conflict = { 0 };
    JSON_EACH (entry, json_get(needs, "requires"))
        LIST_ADD(arena, &declared, json_text(entry));
    bool was_run = !locked_package_is_made(source) && json_is_true(json_get(needs, "dynamic"));
    const char *reader =
        was_run ? adjust_reader_of(solve, pypi_project(arena, source->name)) : NULL;
    if (reader)
        with_reader = target_python_tools(solve, reader);
    bool is_pinned = with_reader.count > 0;
    LIST_EXTEND(arena, &with_reader, &declared);
    is_pinned =
        is_pinned && solve_requirements(solve, source->name, list_unmet(solve, &with_reader, false),
                                        &packages, &conflict) == 0;
    if (!is_pinned &&
        solve_requirements(solve, source->name, list_unmet(solve, &declared, was_run && !reader),
                           &packages, err) < 0)
        return -1;
    LIST_EACH (package, &packages) {
        if (!must_be_the_bundles(solve, package->name) &&
            add_requirement(solve, package, source->name, err) < 0)
            return -1;
    }
    return 0;
}

/* Each nvcc refuses a GCC that is newer than itself. conda-forge's oldest is 7. */
static int choose_gcc(const char *cuda)
{
    static const struct {
        const char *from;
        int gcc;
    } rows[] = { { "13.0", 13 }, { "12.0", 12 }, { "11.4", 11 },
                 { "11.0", 9 },  { "10.1", 8 },  { "0", 7 } };
    size_t row = 0;
    while (cuda && version_compare(cuda, rows[row].from) < 0)
        row++;
    return rows[row].gcc;
}

static bool registry_has_nvcc(const char *cuda)
{
    return cuda && version_part(cuda, 0) >= 12;
}

static void warn_of_nvcc(const struct solve *solve, const struct locked_package *source)
{
    const struct recipe *recipe = solve->recipe;
    if (!recipe->cuda)
        log_warning("%s has CUDA code, which is left out because the recipe has no \"cuda\"",
                    source->name);
    else if (cuda_sources_want_nvcc(recipe) && !registry_has_nvcc(recipe->cuda))
        log_warning("%s has CUDA code, and no registry has an nvcc for CUDA %s.\n%s", source->name,
                    recipe->cuda, cuda_sources_remedy(solve->arena, recipe));
    else if (cuda_sources_want_nvcc(recipe))
        log_line("  %s", cuda_sources_announce(solve->arena, recipe, source->name));
}

/* These are needed besides C and C++. */
struct languages {
    bool cuda, fortran, rust;
};

/* Cargo.lock gives each crate's hash, so nothing is downloaded yet. */
static int pin_crates(struct solve *solve, const char *source, const struct json *crates,
                      struct error *err)
{
    struct arena *arena = solve->arena;
    JSON_EACH (crate, crates) {
        const struct json *field = json_first(crate);
        const char *name = json_text(field), *version = json_text(json_next(field)),
                   *sha256 = json_text(json_next(json_next(field)));
        if (!name || !version || !sha256 || !recipe_is_name(name) || !recipe_is_version(version))
            return error_set(err, "its Cargo.lock is damaged; take another release");
        const char *file = arena_format(arena, "%s-%s.crate", name, version);
        struct locked_package *tool = find_tool(solve, file);
        if (!tool) {
            tool = ARENA_NEW(arena, struct locked_package, &package_kinds[KIND_URL], name, version,
                             file, sha256, .url = arena_format(arena, CRATES "/%s/%s", name, file),
                             .size_bytes = -1);
            LIST_ADD(arena, &solve->lock->build_requirements, tool);
        }
        LIST_ADD(arena, &tool->builds, source);
    }
    return 0;
}

/* What gfortran compiles needs its library at run time. */
static void keep_fortran_library(struct solve *solve)
{
    LIST_EACH (package, &solve->lock->compilers) {
        if (text_matches(package->name, "libgfortran[0-9]") &&
            !lock_find(solve->lock, package->name))
            LIST_ADD(solve->arena, &solve->lock->packages,
                     ARENA_NEW(solve->arena, struct locked_package, package->kind, package->name,
                               package->version, package->file, package->sha256, package->license,
                               package->subdir, .has_depends = true,
                               .size_bytes = package->size_bytes));
    }
    solve_sort_files(&solve->lock->packages);
}

static int solve_compilers(struct solve *solve, struct languages wanted, struct error *err)
{
    struct arena *arena = solve->arena;
    const char *cuda = solve->recipe->cuda;
    struct recipe recipe = { .glibc = solve->recipe->glibc,
                             .cuda = cuda,
                             .platform = solve->recipe->platform };
    const char *subdir = recipe.platform->conda_subdir;
    texts_add_all(
        arena, &recipe.conda, arena_format(arena, "gxx_impl_%s=%d", subdir, choose_gcc(cuda)),
        arena_format(arena, "sysroot_%s<=%s", subdir, recipe.glibc), "make", "ninja", NULL);
    /* Python.h includes crypt.h up to 3.8, and the sysroot has none. */
    if (lock_python(solve->lock) && version_compare(lock_python(solve->lock)->version, "3.9") < 0)
        LIST_ADD(arena, &recipe.conda, "libxcrypt");
    if (wanted.fortran)
        LIST_ADD(arena, &recipe.conda,
                 arena_format(arena, "gfortran_impl_%s=%d", subdir, choose_gcc(cuda)));
    if (wanted.rust)
        LIST_ADD(arena, &recipe.conda, "rust");
    if (wanted.cuda && registry_has_nvcc(cuda))
        texts_add_all(arena, &recipe.conda, arena_format(arena, "cuda-version=%s", cuda),
                      "cuda-nvcc-tools", "cuda-nvcc-impl", "cuda-cudart-dev", "cuda-driver-dev",
                      "cuda-cccl", NULL);
    struct solve apart = *solve;
    apart.recipe = &recipe;
    apart.kept = solve->kept_tools.compilers;
    apart.lock = lock_new(arena, solve->recipe);
    apart.conda_records = NULL;
    apart.adjustments = (struct adjustments){ 0 };
    int result = solve_conda(&apart, err);
    /* The last lock's compilers are only a preference. */
    if (result < 0 && apart.kept.count && apart.complaint.kind == COMPLAINT_CONDA) {
        apart.kept = (struct locked_packages){ 0 };
        result = solve_conda(&apart, err);
    }
    if (result < 0)
        return error_wrap(err, "choosing the compilers");
    solve->lock->compilers = apart.lock->packages;
    solve_sort_files(&solve->lock->compilers);
    if (wanted.fortran)
        keep_fortran_library(solve);
    return 0;
}

/* The built-in recipes' own sources are known to need nothing. */
static bool is_built_in(const struct solve *solve, const struct locked_package *source)
{
    LIST_EACH (lock, &solve->built_in) {
        const struct locked_package *known = lock_find(lock, source->name);
        if (known && text_equal(known->sha256, source->sha256) &&
            lock_find(solve->lock, "setuptools") && lock_find(solve->lock, "wheel"))
            return true;
    }
    return false;
}

void solve_prefetch_sources(struct solve *solve)
{
    LIST_EACH (pin, &solve->pins) {
        struct locked_package copy = *pin;
        if (pin->kind->content == CONTENT_SOURCE && needs_pip(solve, pin) &&
            !is_built_in(solve, pin))
            download_with_pip(solve, &copy, IGNORE_ERROR);
    }
}

int solve_build_tools(struct solve *solve, struct error *err)
{
    struct lock *lock = solve->lock;
    struct languages wanted = { .cuda = solve->recipe->compilers };
    LIST_EACH (source, &lock->packages) {
        struct json *needs = NULL;
        if (locked_package_content(source, solve->recipe) != CONTENT_SOURCE || !lock_python(lock) ||
            is_built_in(solve, source))
            continue;
        if (solve_inspect_source(solve, source, &needs, err) < 0 ||
            pin_requirements(solve, source, needs, err) < 0 ||
            pin_crates(solve, source->name, json_get(needs, "crates"), err) < 0)
            return error_wrap(err, "%s", source->file);
        wanted.fortran |= json_is_true(json_get(needs, "fortran"));
        wanted.rust |= json_get(needs, "crates") != NULL;
        if (json_is_true(json_get(needs, "compiled")))
            LIST_ADD(solve->arena, &lock->compiled, source->name);
        if (json_is_true(json_get(needs, "cuda"))) {
            wanted.cuda |= cuda_sources_want_nvcc(solve->recipe);
            warn_of_nvcc(solve, source);
        }
    }
    solve_sort_files(&lock->build_requirements);
    LIST_EACH (name, &lock->compiled) {
        const struct locked_package *source = lock_find(lock, pypi_project(solve->arena, name));
        log_line("  Compiled from source by the build: %s%s", name,
                 source && source->kind->origin == ORIGIN_INDEX
                     ? releases_offer_glibc(solve, name, source->version)
                     : "");
    }
    if (lock->compiled.count || solve->recipe->compilers)
        return solve_compilers(solve, wanted, err);
    return 0;
}
