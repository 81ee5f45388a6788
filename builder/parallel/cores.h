/* How many threads to use when -j does not say. */
#pragma once

#include <stddef.h>

/* The cores that affinity and cgroups leave this process, but few enough for a login node. */
size_t cores_default_jobs(void);
