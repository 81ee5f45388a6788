/* ship --list, --rollback and --prune. */
#pragma once

#include "cli/command.h"
#include "cluster/shipped_versions.h"

int versions_list(const struct args *args, const struct shipped_versions *versions,
                  struct error *err);
int versions_roll_back(const struct args *args, const struct shipped_versions *versions,
                       struct error *err);
int versions_prune(const struct args *args, const struct shipped_versions *versions,
                   struct error *err);
