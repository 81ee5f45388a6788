/* This finds or makes the one mount or copy of a packed version that a user's ranks share. */
#pragma once

#include "packed/image.h"

/* Returns the bundle on this node, held for this process and its children. Exits on failure. */
const char *copies_provide(const struct image *image);
/* Removes every copy that is not in use. */
void copies_clean(void);
