/* This writes a Jupyter kernel that starts in a bundle or an overlay. */
#pragma once

#include "cluster/target.h"

int jupyter_kernel_spec(const struct target *target, const char **text, struct error *err);
/* Finds the place where this user's Jupyter looks for the kernel. */
int jupyter_kernel_install_path(const struct target *target, const char **path, struct error *err);
