/* `new` and `build PROJECT` share these options, and the way that they show a plan. */
#pragma once

#include "cli/command.h"
#include "workflows/plan.h"

#define PLAN_OPTIONS                                                                               \
    OPTION_EACH_FRAMEWORK, OPTION_NO_FRAMEWORK, OPTION_PYTHON, OPTION_AS_OF, OPTION_EXTRA,         \
        OPTION_GROUP, OPTION_OVERRIDE, OPTION_OMIT, OPTION_DRIVER, OPTION_GPU, OPTION_GLIBC

int plan_options_read(const struct args *args, struct plan_request *request, struct error *err);
bool plan_options_are_given(const struct args *args);
/* Prints what a node needs, and adds the choices to the JSON result. */
void plan_options_report(const struct args *args, const struct plan *plan);
