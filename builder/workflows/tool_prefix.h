/* The programs that `lock` runs: the host's, or else pinned copies in the store. */
#pragma once

#include "cli/command.h"
#include "solve/solve.h"

/* Fills in those of `solve->solvers` that the recipe needs, and where PyPI is. */
int solvers_provide(const struct args *args, struct solve *solve, struct error *err);
