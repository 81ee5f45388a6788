#pragma once

#include "base/base.h"

/* Lists a METADATA file's requirements. In a marker, the name of each of `extras` becomes "", so
 * that marker_holds() takes that extra as chosen. */
struct texts requires_dist_list(struct arena *arena, const char *metadata,
                                const struct texts *extras);
