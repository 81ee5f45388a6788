/* This follows a solver's complaint with the lines that take part, and with what would settle it.
 */
#pragma once

#include "inputs/project.h"
#include "solve/solve.h"

/* These add to the error of a failed solve. The first names options, and the second keys. */
void advice_for_project(const struct solve *solve, const struct dependencies *dependencies,
                        struct error *err);
void advice_for_recipe(const struct solve *solve, struct error *err);
