/* Follows a solver's complaint with the requirements that conflict, and with what would settle it.
 */
#pragma once

#include "solve/solve.h"

/* The remedies are options if the solve has a plan, and otherwise edits of the recipe. */
void advice_add(const struct solve *solve, struct error *err);
