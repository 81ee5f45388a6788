#include "workflows/tool_prefix.h"

#include <stdio.h>
#include <string.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "common/versions.h"
#include "workflows/downloads.h"

enum {
    ASK_SECONDS = 60
};

/* Whether the program starts, and says that it is at least that new. */
static bool is_usable(struct arena *arena, const char *program, const char *oldest)
{
    auto_error struct error ignored = { 0 };
    struct process process = { .limit_seconds = ASK_SECONDS };
    texts_add_all(arena, &process.argv, program, "--version", NULL);
    return process_run(arena, &process, &ignored) == 0 &&
           version_compare(process.output + strcspn(process.output, "0123456789"), oldest) >= 0;
}

static int unpack(const struct args *args, const char *name, const char *root, struct error *err)
{
    struct arena *arena = args->arena;
    struct workspace workspace;
    workspace_recover(arena, root);
    if (folder_remove(root, err) < 0 || workspace_create(arena, root, &workspace, err) < 0)
        return -1;
    int result = tool_prefix_install(args, arena_format(arena, "tools/%s", name), &workspace, err);
    /* Another command may have been first, with the same files. */
    if (result == 0 && rename(workspace.bundle, root) < 0 && !file_exists(root))
        result = error_errno(err, "cannot rename it to '%s'", root);
    workspace_discard(&workspace);
    return result;
}

/* `*root` is a bundle with that program in bin/. One that no longer starts is made anew, because
 * scratch purgers delete single files. */
static int provide_pinned(const struct args *args, const struct solve *solve, const char *name,
                          const char *const *programs, const char **root, struct error *err)
{
    struct arena *arena = args->arena;
    struct bytes lock = embedded_find(arena_format(arena, "tools/%s.lock.json", name));
    *root = arena_format(arena, "%s/solver/%s-%.12s", solve->store, name,
                         hash_bytes(lock.data, lock.size).hex);
    bool works = true;
    for (; works && *programs; programs++)
        works = is_usable(arena, arena_format(arena, "%s/bin/%s", *root, *programs), "0");
    if (works || interrupt_check(err) < 0)
        return works ? 0 : -1;
    log_line("Fetching a pinned %s, because this host lacks it or what it needs", name);
    if (unpack(args, name, *root, err) == 0)
        return 0;
    return error_wrap(err, "locking needs %s on PATH, or else a pinned copy", name);
}

static int provide_micromamba(const struct args *args, struct solve *solve, struct error *err)
{
    static const char *const programs[] = { "micromamba", NULL };
    const char *root = NULL;
    solve->solvers.micromamba = "micromamba";
    if (is_usable(args->arena, "micromamba", "2"))
        return 0;
    if (provide_pinned(args, solve, "micromamba", programs, &root, err) < 0)
        return -1;
    solve->solvers.micromamba = arena_format(args->arena, "%s/bin/micromamba", root);
    return 0;
}

/* uv reads source archives with a Python of the host's, and pip chooses the files. */
static int provide_uv(const struct args *args, struct solve *solve, struct error *err)
{
    static const char *const programs[] = { "uv", "pip", NULL };
    struct arena *arena = args->arena;
    struct solvers *solvers = &solve->solvers;
    const char *root = NULL;
    solvers->uv = "uv";
    solvers->python = "python3";
    solvers->pip = registries_pip_command(arena);
    registries_ask_pip(arena, &solve->registries);
    if (solvers->pip.count && is_usable(arena, "uv", "0.8") && is_usable(arena, "python3", "3.9"))
        return 0;
    if (provide_pinned(args, solve, "uv", programs, &root, err) < 0)
        return -1;
    solvers->uv = arena_format(arena, "%s/bin/uv", root);
    solvers->python = arena_format(arena, "%s/bin/python", root);
    solvers->pip = (struct texts){ 0 };
    texts_add_all(arena, &solvers->pip, solvers->python, "-m", "pip", NULL);
    registries_ask_bundled_pip(arena, &solve->registries, solvers->python);
    return 0;
}

int solvers_provide(const struct args *args, struct solve *solve, struct error *err)
{
    const struct recipe *recipe = solve->recipe;
    if (recipe->conda.count && provide_micromamba(args, solve, err) < 0)
        return -1;
    bool has_wheels = recipe->pip.count + solve->projects.count > 0;
    return recipe->conda.count && has_wheels ? provide_uv(args, solve, err) : 0;
}
