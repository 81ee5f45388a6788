#pragma once

#include "cluster/shipped_versions.h"

struct pruning {
    size_t keep;   /* This many versions before the current one are spared. */
    long age_days; /* So are those that were current less than this long ago. */

    struct texts removed, kept;
    struct texts moved_to; /* These directories hold what users had put in the removed versions. */
};

/* Also spares a version that is current, linked to, or in use. Removes nothing unless
 * the current version is whole. One that cannot be removed fails the call, but not the others. */
int prune_versions(const struct shipped_versions *versions, struct pruning *pruning,
                   struct error *err);
