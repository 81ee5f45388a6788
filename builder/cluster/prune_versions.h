#pragma once

#include "cluster/shipped_versions.h"

struct pruning {
    struct texts removed, kept;
};

/* Spares the current version, `keep` earlier ones, and any that a program on this host runs from. A
 * version that cannot be removed fails the call, but does not stop the others. */
int prune_versions(const struct shipped_versions *versions, size_t keep, struct pruning *result,
                   struct error *err);
