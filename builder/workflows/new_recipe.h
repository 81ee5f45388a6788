/* Writes a recipe for a framework, the user's nodes and the user's files. */
#pragma once

#include "workflows/plan.h"

struct new_result {
    struct plan plan;
    bool is_checked; /* The solvers found a solution. */
};

int new_recipe_run(const struct run_options *options, const struct plan_request *request,
                   const char *name, bool force, struct new_result *result, struct error *err);
