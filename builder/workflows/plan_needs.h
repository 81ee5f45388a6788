/* Only a solution shows all that a project's packages bring, and so what is still missing. Each of
 * these rules returns true if it changed the solve's plan. */
#pragma once

#include "workflows/plan.h"

bool plan_take_framework(struct solve *solve);
bool plan_add_imported(struct solve *solve);
/* Does the same for a recipe that gives uv nothing to solve. */
bool plan_add_imported_to_conda(struct solve *solve);
bool plan_add_compilers(struct solve *solve);
/* What no list names must not stand in the way of a lock. It loses its version, and then goes. */
bool plan_give_up_inferred(struct solve *solve);
