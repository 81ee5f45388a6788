/* Source archives become wheels through the bundle's own Python, with no index. */

#include "assemble/steps.h"
#include "assemble/wheel_secrets.h"
#include "assemble/working_copy.h"
#include "base/embedded.h"
#include "base/modes.h"
#include "base/publish.h"
#include "base/url.h"
#include "packaging/project_tree.h"
#include "store/store.h"

enum {
    PURE_SECONDS = 600,
    COMPILED_SECONDS = 12 * 3600,
    QUOTED_LINES = 3,
    QUOTED_COLUMNS = 300
};

static struct process describe_run(const struct assembly *assembly, const char *name,
                                   const char *source, const char *wheels)
{
    struct process process = assembly_python(assembly);
    process.folder = source;
    process.sandbox_in = assembly->scratch;
    process.limit_seconds =
        texts_have(&assembly->lock->compiled, name) ? COMPILED_SECONDS : PURE_SECONDS;
    /* setup.py is run directly, because pip would start Python three times to do the same. */
    const char *settings = file_read_or_empty(
        assembly->arena, arena_format(assembly->arena, "%s/pyproject.toml", source), 1 << 20);
    if (file_exists(arena_format(assembly->arena, "%s/setup.py", source)) &&
        !strstr(settings, "build-backend") && !strstr(settings, "[project]") &&
        working_copy_has_tool(assembly, name, "setuptools") &&
        working_copy_has_tool(assembly, name, "wheel"))
        texts_add_all(assembly->arena, &process.argv, "-c",
                      embedded_find("python/run_setup.py").data, "bdist_wheel", "--dist-dir",
                      wheels, NULL);
    else
        texts_add_all(assembly->arena, &process.argv, "-m", "pip", "wheel", "--no-deps",
                      "--no-index", "--no-build-isolation", "--no-cache-dir",
                      "--disable-pip-version-check", "--wheel-dir", wheels, ".", NULL);
    return process;
}

/* A build can import whatever the lock holds, so all of that counts. Each user has their own. */
const char *assembly_build_record(const struct assembly *assembly,
                                  const struct locked_package *source)
{
    struct arena *arena = assembly->arena;
    struct lock lock = *lock_undescribed(arena, assembly->lock);
    struct texts variables = { 0 };
    lock.recipe_sha256 = "";
    LIST_EACH (variable, &assembly->recipe->variables)
        texts_add_all(arena, &variables, variable->key, variable->value, NULL);
    LIST_EXTEND(arena, &variables, &assembly->recipe->gpus);
    const struct project_tree *tree = map_get(&assembly->trees, source->name);
    struct bytes launcher = embedded_find("runtime/program");
    const char *key = arena_format(
        arena, "%u %s %s\n%s\n%s\n%s\n%s", geteuid(),
        tree ? project_tree_digest(tree, NULL) : source->sha256,
        hash_bytes(launcher.data, launcher.size).hex, embedded_find("python/run_setup.py").data,
        texts_join(arena, &assembly->cuda_from, "\n"), texts_join(arena, &variables, "\n"),
        json_print_compact(arena, lock_to_json(arena, &lock)));
    return arena_format(arena, "%s/wheels/%s", assembly->fetch->store,
                        hash_bytes(key, strlen(key)).hex);
}

/* A compiler's or linker's complaint comes before the build system's report of it. */
static const char *find_first_error(struct arena *arena, const char *log)
{
    static const char *const signs[] = { "*: *error: *",
                                         "*): error*",
                                         "*: undefined reference*",
                                         "*: cannot find -l*",
                                         "*.pyx:[0-9]*: *",
                                         "CMake Error*",
                                         "*: ERROR: *",
                                         NULL };
    struct texts lines = texts_split(arena, log, "\r\n"), quoted = { 0 };
    size_t first = lines.count;
    /* Build scripts also try out libraries that may be absent, so a compiler's errors come first.
     */
    for (const char *const *sign = signs; *sign && first == lines.count; sign++) {
        for (first = 0; first < lines.count; first++) {
            if (text_matches(lines.items[first], *sign) &&
                !strstr(lines.items[first], "warning: ") &&
                !text_after(lines.items[first] + strspn(lines.items[first], " "), "collect2"))
                break;
        }
    }
    for (size_t i = first; i < lines.count && i < first + QUOTED_LINES; i++)
        LIST_ADD(arena, &quoted, arena_format(arena, "  | %.*s", QUOTED_COLUMNS, lines.items[i]));
    return quoted.count ? texts_join(arena, &quoted, "\n") : NULL;
}

static int explain_failure(const struct assembly *assembly, const struct locked_package *source,
                           const struct process *process, struct error *err)
{
    struct arena *arena = assembly->arena;
    auto_error struct error unwritable = { 0 };
    if (!process->messages || interrupt_signal())
        return -1;
    const char *log = arena_format(arena, "%s%s", process->output ? process->output : "",
                                   process->messages),
               *path = arena_format(arena, "%s.log", assembly_build_record(assembly, source)),
               *first = find_first_error(arena, log);
    if (first)
        error_set(err, "its first error is:\n%s", first);
    if (store_create_part(assembly->fetch->store, "wheels", &unwritable) == 0 &&
        publish_with_mode(path, bytes_of_text(url_redact(arena, log)), modes_for_new(path, 0644),
                          &unwritable) == 0)
        error_add_line(err, "The whole log is in %s", path);
    if (!texts_have(&assembly->lock->compiled, source->name))
        return error_add_line(
            err,
            "By the lock, it builds offline and without a compiler. If it needs one, or other "
            "tools, the lock may be older than those: tfbundle lock %s --upgrade-package %s\n"
            "To do without it: tfbundle add %s --omit %s",
            assembly->recipe->argument, source->name, assembly->recipe->argument, source->name);
    if (strstr(log, "nvcc") && !stage_has(assembly->stage, "bin/nvcc"))
        return error_add_line(err, "It needs nvcc. For CUDA 11 and earlier, add --cuda-from DIR "
                                   "with your site's toolkit.");
    return error_add_line(err, "Add a library that it lacks to the recipe's \"conda\" list, or "
                               "choose a version that has a wheel.");
}

/* The tools' bin/ is first on the build's PATH. */
static int link_git(struct arena *arena, const char *tools, struct error *err)
{
    const char *git = process_find(arena, "git"), *link = arena_format(arena, "%s/bin/git", tools);
    if (git && !file_exists(link) && symlink(git, link) < 0)
        return error_errno(err, "cannot create '%s'", link);
    return 0;
}

int assembly_build_wheel(struct assembly *assembly, struct package *package, struct error *err)
{
    struct arena *arena = assembly->arena;
    const char *wheels = arena_format(arena, "%s/wheel-%s", assembly->scratch, package->owner.name),
               *tools = arena_format(arena, "%s/tools-%s", assembly->scratch, package->owner.name);
    if (!assembly->python)
        return error_set(err,
                         "a source archive needs Python; add one to the recipe's \"conda\" list");
    auto_working_copy struct working_copy copy = { 0 };
    if (working_copy_make(assembly, package, &copy, err) < 0)
        return -1;
    struct process process = describe_run(assembly, package->locked->name, copy.folder, wheels);
    struct texts names = { 0 };
    LIST_EXTEND(arena, &process.environment, &copy.environment);
    if (build_tools_provide(assembly, package, tools, &process, err) < 0 ||
        (copy.has_history && link_git(arena, tools, err) < 0))
        return -1;
    if (process_run(arena, &process, err) < 0)
        return explain_failure(assembly, package->locked, &process, err);
    if (folder_list(arena, wheels, &names, err) < 0)
        return -1;
    if (names.count != 1)
        return error_set(err, "its build made %zu wheels instead of one", names.count);
    package->archive = arena_format(arena, "%s/%s", wheels, names.items[0]);
    return wheel_remove_secrets(assembly, package->archive, err);
}
