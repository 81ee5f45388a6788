/* Installs one of tfbundle's own pinned recipes, apart from any bundle. */
#pragma once

#include "bundle/workspace.h"
#include "solve/solve.h"
#include "workflows/options.h"

/* Lays out a recipe such as "tools/uv" at `workspace->bundle`. Unless NULL, `prefix` is where its
 * files will lie in the end. */
int tool_prefix_install(const struct run_options *options, const char *name, const char *prefix,
                        const struct workspace *workspace, struct error *err);
/* These find a solver on the host, or else install a pinned one in the store. */
int tool_prefix_provide_micromamba(const struct run_options *options, struct solve *solve,
                                   struct error *err);
int tool_prefix_provide_uv(const struct run_options *options, struct solve *solve,
                           struct error *err);
/* Returns true if neither would have to be installed. */
bool tool_prefix_has_solvers(const struct solve *solve);
/* Returns a uv that need not be installed, or NULL. */
const char *tool_prefix_find_uv(const struct solve *solve);
/* Returns a Python that can read TOML: the host's, or else the pinned uv's. */
const char *tool_prefix_provide_python(const struct run_options *options, const struct solve *solve,
                                       bool may_fetch, struct error *err);
