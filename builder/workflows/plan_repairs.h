/* A project's pins rot: a release is withdrawn, or has wheels for other Pythons alone. These rules
 * answer a complaint with the smallest safe change to the solve's plan, and name the change. */
#pragma once

#include "workflows/plan.h"

bool plan_free_exported(struct solve *solve);
bool plan_loosen_conda(struct solve *solve);
bool plan_raise_glibc(struct solve *solve);
/* A later glibc may have a wheel of a release that would otherwise be compiled. */
bool plan_raise_glibc_for_wheels(struct solve *solve);
bool plan_move_unusable_pin(struct solve *solve);
/* A pinned package may need a build of the framework that only another index has. */
bool plan_pass_over_build(struct solve *solve);
