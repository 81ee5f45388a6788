#pragma once

#include "base/base.h"

/* Returns the cores that affinity and cgroups allow, but few enough to share a login node. */
size_t cores_default_jobs(void);
