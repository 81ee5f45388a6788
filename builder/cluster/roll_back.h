#pragma once

#include "cluster/shipped_versions.h"

/* `typed` is the start of a version's ID, or NULL for the previous version. */
int roll_back(const struct shipped_versions *versions, const char *typed, const char **id,
              struct error *err);
