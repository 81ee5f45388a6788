/* One date holds for all of a project's packages: --as-of, or else that of the last commit or of
 * the pins. The draft moves it on if the framework is later. */
#pragma once

#include "workflows/plan.h"

/* This needs no network. */
void plan_date_by_commit(struct plan *plan);
/* Asks the index when the pinned releases came out, once for each reading of the project. Returns
 * true if that changes the date. */
bool plan_date_by_pins(struct plan *plan);
