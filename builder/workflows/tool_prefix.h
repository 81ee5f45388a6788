/* Installs one of tfbundle's own pinned recipes, apart from any bundle. */
#pragma once

#include "bundle/workspace.h"
#include "solve/solve.h"
#include "workflows/options.h"

/* Lays out a recipe such as "tools/uv" at `workspace->bundle`. */
int tool_prefix_install(const struct run_options *options, const char *name,
                        const struct workspace *workspace, struct error *err);
/* Finds the solvers that the recipe needs on the host, or else installs pinned ones in the store.
 */
int tool_prefix_provide_solvers(const struct run_options *options, struct solve *solve,
                                struct error *err);
