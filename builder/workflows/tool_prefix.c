#include "workflows/tool_prefix.h"

#include "base/publish.h"
#include "common/versions.h"
#include "parallel/flush.h"
#include "recipe/stacks.h"
#include "workflows/downloads.h"
#include "workflows/helper_lock.h"

enum {
    ASK_SECONDS = 60
};

int tool_prefix_install(const struct run_options *options, const char *name, const char *prefix,
                        const struct workspace *workspace, struct error *err)
{
    struct arena *arena = options->arena;
    const char *recipe_name = arena_format(arena, "%s.json", name);
    struct bytes locked =
        recipe_builtin_file(arena, arena_format(arena, "%s.lock.json", name), platform_host());
    struct json *document = NULL;
    struct recipe *recipe = NULL;
    struct lock *lock = NULL;
    if (json_parse(arena, recipe_name, recipe_builtin_file(arena, recipe_name, platform_host()),
                   &document, err) < 0 ||
        recipe_from_json(arena, recipe_name, document, &recipe, err) < 0)
        return -1;
    recipe->platform = platform_host();
    recipe->path = NULL;
    if (locked.data ? json_parse(arena, name, locked, &document, err) < 0 ||
                          lock_parse(arena, name, document, &lock, err) < 0
                    : helper_lock_load(options, recipe, NULL, &lock, err) < 0)
        return -1;
    struct assembly assembly = {
        .recipe = recipe, .lock = lock, .is_plain = true, .fixed_prefix = prefix
    };
    if (downloads_prepare(options, workspace, &assembly, err) < 0)
        return -1;
    return assembly_lay_out(&assembly, err);
}

/* tests/recorded holds the messages of the oldest and the newest release that are accepted. */
static const struct version_range uv_range = { "0.12.21", "0.13.15" },
                                  micromamba_range = { "2.0.5", "2.9.0" },
                                  toml_python_range = { "3.11", "4" };

/* Returns true if the program starts, and reports a version within the range. */
static bool is_usable(struct arena *arena, const char *program, struct version_range range)
{
    struct process process = { .limit_seconds = ASK_SECONDS };
    texts_add_all(arena, &process.argv, program, "--version", NULL);
    if (process_run(arena, &process, IGNORE_ERROR) < 0)
        return false;
    const char *version = process.output + strcspn(process.output, "0123456789");
    version = arena_slice(arena, version, strspn(version, "0123456789."));
    return version_compare(version, range.oldest) >= 0 &&
           version_compare(version, range.newest) <= 0;
}

/* Other commands may be using the program, so only its own failure counts against it. */
static bool is_broken(struct arena *arena, const char *program)
{
    struct process process = { .limit_seconds = ASK_SECONDS };
    texts_add_all(arena, &process.argv, program, "--version", NULL);
    return !file_exists(program) ||
           (process_run(arena, &process, IGNORE_ERROR) < 0 && !process.is_undecided);
}

static int unpack(const struct run_options *options, const char *name, const char *root,
                  struct error *err)
{
    struct arena *arena = options->arena;
    struct workspace workspace;
    workspace_recover(arena, root);
    if (folder_remove(root, err) < 0 || workspace_create(arena, root, &workspace, err) < 0)
        return -1;
    int result =
        tool_prefix_install(options, arena_format(arena, "tools/%s", name), NULL, &workspace, err);
    /* Another command may have been first, with the same files. */
    if (result == 0 && (flush_tree(workspace.bundle, FLUSH_ALL, err) < 0 ||
                        (publish_name(workspace.bundle, root, err) < 0 && !file_exists(root))))
        result = -1;
    workspace_discard(&workspace);
    return result;
}

static const char *pinned_root(const struct solve *solve, const char *name)
{
    struct bytes lock = recipe_builtin_file(
        solve->arena, arena_format(solve->arena, "tools/%s.lock.json", name), platform_host());
    return arena_format(solve->arena, "%s/%s-%.12s", solve->solver_folder, name,
                        hash_bytes(lock.data, lock.size).hex);
}

/* `*root` is a bundle with that program in bin/. One that no longer starts is made anew, because
 * scratch purgers delete single files. */
static int provide_pinned(const struct run_options *options, const struct solve *solve,
                          const char *name, const char *const *programs, const char **root,
                          struct error *err)
{
    struct arena *arena = options->arena;
    *root = pinned_root(solve, name);
    bool works = true;
    for (; works && *programs; programs++)
        works = !is_broken(arena, arena_format(arena, "%s/bin/%s", *root, *programs));
    if (works || interrupt_check(err) < 0)
        return works ? 0 : -1;
    step_announce("Fetching a pinned %s, because this host has no release of it that was tested",
                  name);
    if (unpack(options, name, *root, err) == 0)
        return 0;
    return error_wrap(err, "locking needs a tested release of %s on PATH, or else a pinned copy",
                      name);
}

int tool_prefix_provide_micromamba(const struct run_options *options, struct solve *solve,
                                   struct error *err)
{
    static const char *const programs[] = { "micromamba", NULL };
    const char *root = NULL;
    solve->solvers.micromamba = "micromamba";
    registries_ask_conda(options->arena, &solve->registries);
    if (is_usable(options->arena, "micromamba", micromamba_range))
        return 0;
    if (provide_pinned(options, solve, "micromamba", programs, &root, err) < 0)
        return -1;
    solve->solvers.micromamba = arena_format(options->arena, "%s/bin/micromamba", root);
    return 0;
}

static const char *const uv_programs[] = { "uv", "pip", NULL };

/* Finds the program behind a wrapper such as pyenv's, which would slow every run of uv. */
static bool take_python(struct arena *arena, const char *program, struct solvers *solvers)
{
    struct process process = { .limit_seconds = ASK_SECONDS };
    texts_add_all(arena, &process.argv, program, "-IB", "-c",
                  "import sys; print('%d.%d' % sys.version_info[:2]); print(sys.executable)", NULL);
    struct texts lines = { 0 };
    if (process_run(arena, &process, IGNORE_ERROR) == 0)
        lines = texts_split(arena, process.output, "\n");
    solvers->python_release = lines.count == 2 ? lines.items[0] : "0";
    solvers->python = lines.count == 2 ? lines.items[1] : program;
    return version_compare(solvers->python_release, "3.9") >= 0;
}

/* uv needs some Python beside it, and pip checks its choices for old Pythons. */
static bool take_hosts_uv(struct arena *arena, struct solvers *solvers)
{
    solvers->uv = "uv";
    solvers->pip = registries_pip_command(arena);
    return is_usable(arena, "uv", uv_range) && take_python(arena, "python3", solvers) &&
           solvers->pip.count;
}

int tool_prefix_provide_uv(const struct run_options *options, struct solve *solve,
                           struct error *err)
{
    struct arena *arena = options->arena;
    struct solvers *solvers = &solve->solvers;
    const char *root = NULL;
    registries_ask_pip(arena, &solve->registries);
    if (take_hosts_uv(arena, solvers))
        return 0;
    if (provide_pinned(options, solve, "uv", uv_programs, &root, err) < 0)
        return -1;
    solvers->uv = arena_format(arena, "%s/bin/uv", root);
    take_python(arena, arena_format(arena, "%s/bin/python", root), solvers);
    solvers->pip = (struct texts){ 0 };
    texts_add_all(arena, &solvers->pip, solvers->python, "-m", "pip", NULL);
    registries_ask_bundled_pip(arena, &solve->registries, solvers->python);
    return 0;
}

bool tool_prefix_has_solvers(const struct solve *solve)
{
    return (file_exists(pinned_root(solve, "micromamba")) ||
            is_usable(solve->arena, "micromamba", micromamba_range)) &&
           (file_exists(pinned_root(solve, "uv")) ||
            take_hosts_uv(solve->arena, &(struct solvers){ 0 }));
}

const char *tool_prefix_find_uv(const struct solve *solve)
{
    const char *pinned = arena_format(solve->arena, "%s/bin/uv", pinned_root(solve, "uv"));
    if (is_usable(solve->arena, "uv", uv_range))
        return "uv";
    return file_exists(pinned) ? pinned : NULL;
}

const char *tool_prefix_provide_python(const struct run_options *options, const struct solve *solve,
                                       bool may_fetch, struct error *err)
{
    static const char *const names[] = { "python3", "python3.14", "python3.13", "python3.12",
                                         "python3.11" };
    const char *root = pinned_root(solve, "uv");
    if (solve->solvers.python && version_compare(solve->solvers.python_release, "3.11") >= 0)
        return solve->solvers.python;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (is_usable(options->arena, names[i], toml_python_range))
            return names[i];
    }
    if (!may_fetch && !file_exists(root))
        error_set(err, "reading this project needs Python 3.11 or later on PATH");
    else if (provide_pinned(options, solve, "uv", uv_programs, &root, err) == 0)
        return arena_format(options->arena, "%s/bin/python", root);
    return NULL;
}
