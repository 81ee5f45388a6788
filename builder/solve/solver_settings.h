/* The solvers get the routes that tfbundle's own downloads take, and none of the user's other
 * settings. A wheelhouse, an extra index or a constraint would give a lock that works only here.
 * Passwords go in variables and private files, because every user can read a command line. */
#pragma once

#include "base/process.h"
#include "solve/solve.h"

int solver_settings_for_uv(const struct solve *solve, struct process *process, struct error *err);
int solver_settings_for_pip(const struct solve *solve, struct process *process, struct error *err);
int solver_settings_for_micromamba(const struct solve *solve, struct process *process,
                                   struct error *err);
/* Names the user's further sources of packages, if there are any, since they are not used. */
void solver_settings_mention_unused(const struct solve *solve);
