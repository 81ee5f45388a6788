#pragma once

#include "base/base.h"

/* Returns the release that brought a symbol, such as "2.25", or NULL if this host's glibc lacks
 * it. */
const char *glibc_first_with(struct arena *arena, const char *symbol);
