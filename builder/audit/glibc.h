#pragma once

#include "base/base.h"

/* Returns the release that brought a symbol, such as "2.25", or NULL if glibc has no such symbol.
 */
const char *glibc_first_with(struct arena *arena, const char *symbol);
