/* The commands that choose a stack share these options, and the way that they show a plan. */
#pragma once

#include "cli/command.h"
#include "workflows/plan.h"

#define STACK_OPTIONS                                                                              \
    OPTION_EACH_FRAMEWORK, OPTION_NO_FRAMEWORK, OPTION_PYTHON, OPTION_AS_OF, OPTION_EXTRA,         \
        OPTION_GROUP, OPTION_OVERRIDE, OPTION_OMIT, OPTION_DRIVER, OPTION_GPU, OPTION_GLIBC
#define PLAN_OPTIONS STACK_OPTIONS, OPTION_PLATFORM

/* `build` and `run` share these. */
#define BUILD_OPTIONS                                                                              \
    OPTION_OUTPUT, OPTION_WITH, OPTION_FROM, OPTION_OFFLINE, OPTION_CUDA_FROM, OPTION_CACHE,       \
        OPTION_DEV, OPTION_COMPILERS, OPTION_LINK, OPTION_NO_BYTECODE, OPTION_NO_EDITABLE,         \
        OPTION_NO_SMOKE, OPTION_NO_SPACE_CHECK, OPTION_KEEP_FAILED, OPTION_FORCE, OPTION_JOBS,     \
        PLAN_OPTIONS, OPTION_UPGRADE, OPTION_UPGRADE_PACKAGE, OPTION_DRY_RUN, OPTION_VERBOSE

int plan_options_read(const struct args *args, struct plan_request *request, struct error *err);
int plan_options_read_node(const struct args *args, struct gpu_node *node, struct error *err);
/* --platform does not count, because it applies to a recipe too. */
bool plan_options_are_given(const struct args *args);
/* Prints what a node needs, and adds the choices to the JSON result. */
void plan_options_report(const struct args *args, const struct plan *plan);
