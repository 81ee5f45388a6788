/* This holds what one command needs to read projects and to solve, however often it does so: a
 * scratch directory in the store, the solvers, and what they have answered. Each is got on first
 * use.
 */
#pragma once

#include "bundle/workspace.h"
#include "solve/solve.h"
#include "workflows/options.h"

struct solving {
    const struct run_options *options;
    struct project_reader reader;
    bool may_fetch_solvers;

    struct workspace workspace;
    struct solve shared; /* Each solve starts as a copy of this. */
    struct solve_cache cache;
    const char *python;
};

/* `solving` must not move afterwards. */
void solving_start(struct solving *solving, const struct run_options *options);
void solving_end(struct solving *solving);
#define auto_solving __attribute__((cleanup(solving_end)))

int solving_open(struct solving *solving, struct error *err);
int solving_open_solver_folder(struct solving *solving, struct error *err);
/* Finds micromamba, and with `needs_uv` uv too, or else installs pinned ones in the store. */
int solving_provide(struct solving *solving, bool needs_uv, struct error *err);
/* Gives a solve the solvers that its recipe needs. */
int solving_equip(struct solving *solving, struct solve *solve, bool needs_uv, struct error *err);
int solving_run_conda(struct solving *solving, struct solve *solve, struct error *err);
/* Returns true if both can be run with no download. */
bool solving_is_at_hand(struct solving *solving);
