/* Starts the probe on a bundle, on an environment, or on the node alone if `bundle` is NULL. */
#pragma once

#include "base/base.h"

/* The probe replaces this process, so the call returns only after a failure. */
int check_run(struct arena *arena, const char *bundle, const struct texts *argv, struct error *err);
