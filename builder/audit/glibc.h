/* Which release of glibc brought a symbol. */
#pragma once

#include "base/memory.h"

/* A release such as "2.25". NULL if this host's glibc has never had the symbol. */
const char *glibc_first_with(struct arena *arena, const char *symbol);
