#include "workflows/solving.h"

#include "base/temporary.h"
#include "bundle/destination.h"
#include "parallel/pool.h"
#include "solve/target_python.h"
#include "store/lease.h"
#include "store/store.h"
#include "workflows/tool_prefix.h"

int solving_open(struct solving *solving, struct error *err)
{
    struct arena *arena = solving->options->arena;
    struct solve *shared = &solving->shared;
    if (shared->scratch)
        return 0;
    if (registries_load(arena, &shared->registries, err) < 0 ||
        store_locate(arena, solving->options->store, &shared->store, err) < 0)
        return -1;
    const char *beside = arena_format(arena, "%s/lock", shared->store);
    temporary_sweep(shared->store, "lock");
    if (destination_check_unshipped(shared->store, err) < 0 ||
        store_create(shared->store, err) < 0 ||
        workspace_create(arena, beside, &solving->workspace, err) < 0)
        return error_add_line(err, "Choose another store with --cache DIR.");
    shared->scratch = solving->workspace.scratch;
    solving->reader.scratch = arena_format(arena, "%s/reader", shared->scratch);
    struct texts used = texts_split(arena, "solver", " ");
    if (folder_create(solving->reader.scratch, err) < 0)
        return -1;
    return lease_take(arena, shared->store, &used, err);
}

int solving_open_solver_folder(struct solving *solving, struct error *err)
{
    struct solve *shared = &solving->shared;
    if (solving_open(solving, err) < 0)
        return -1;
    return shared->solver_folder
               ? 0
               : store_open_solver_folder(shared->arena, shared->store, shared->scratch,
                                          &shared->solver_folder, err);
}

int solving_provide(struct solving *solving, bool needs_uv, struct error *err)
{
    struct solve *shared = &solving->shared;
    if (solving_open_solver_folder(solving, err) < 0 ||
        (!shared->solvers.micromamba &&
         tool_prefix_provide_micromamba(solving->options, shared, err) < 0))
        return -1;
    return needs_uv && !shared->solvers.uv ? tool_prefix_provide_uv(solving->options, shared, err)
                                           : 0;
}

int solving_equip(struct solving *solving, struct solve *solve, bool needs_uv, struct error *err)
{
    if ((solve->recipe->conda.count || solve->recipe->compilers) &&
        solving_provide(solving, needs_uv, err) < 0)
        return -1;
    solve->registries = solving->shared.registries;
    solve->solver_folder = solving->shared.solver_folder;
    solve->solvers = solving->shared.solvers;
    return 0;
}

/* `item` is the solve itself, or else the solving that is to get uv. */
static int solve_or_find_uv(void *solve, void *item, struct error *err)
{
    return item == solve ? solve_conda(solve, err) : solving_provide(item, true, err);
}

int solving_run_conda(struct solving *solving, struct solve *solve, struct error *err)
{
    struct list tasks = { 0 };
    /* uv and pip take about as long to report their settings as micromamba does to solve. */
    list_add(solve->arena, &tasks, solve);
    if (solve->recipe->conda.count && solve_needs_uv(solve))
        list_add(solve->arena, &tasks, solving);
    return pool_run(tasks.count, &tasks, solve_or_find_uv, solve, err);
}

bool solving_is_at_hand(struct solving *solving)
{
    return !solving->options->offline && solving_open_solver_folder(solving, IGNORE_ERROR) == 0 &&
           tool_prefix_has_solvers(&solving->shared);
}

static const char *find_python(void *context, struct error *err)
{
    struct solving *solving = context;
    if (!solving->python && solving_open_solver_folder(solving, err) == 0)
        solving->python = tool_prefix_provide_python(solving->options, &solving->shared,
                                                     solving->may_fetch_solvers, err);
    return solving->python;
}

static const char *find_release(void *context, const char *release)
{
    struct solving *solving = context;
    bool can_ask =
        !solving->options->offline &&
        (solving->shared.solvers.uv || solving->may_fetch_solvers || solving_is_at_hand(solving));
    return can_ask && solving_provide(solving, true, IGNORE_ERROR) == 0
               ? target_python_provide(&solving->shared, release)
               : NULL;
}

static const char *find_uv(void *context)
{
    struct solving *solving = context;
    const char *uv = tool_prefix_find_uv(&solving->shared);
    if (uv || solving->options->offline || solving_provide(solving, true, IGNORE_ERROR) < 0)
        return uv;
    return solving->shared.solvers.uv;
}

static bool is_pypi(void *context, const char *url)
{
    struct solving *solving = context;
    return solving_open(solving, IGNORE_ERROR) == 0 &&
           registries_is_pypi(solving->shared.arena, &solving->shared.registries, url);
}

void solving_start(struct solving *solving, const struct run_options *options)
{
    *solving = (struct solving){
        options,
        { options->arena, .find_python = find_python, .find_release = find_release,
          .find_uv = find_uv, .is_pypi = is_pypi, .context = solving },
        .may_fetch_solvers = true,
        .shared = { .arena = options->arena,
                    .from = options->from,
                    .offline = options->offline,
                    .reader = &solving->reader,
                    .cache = &solving->cache },
    };
}

void solving_end(struct solving *solving)
{
    if (solving->shared.scratch)
        workspace_discard(&solving->workspace);
    solving->shared.scratch = NULL;
}
