#pragma once

#include "fetch/fetch.h"

void order_largest_first(struct fetch_items *items);
/* Puts large files first, so that small ones keep the link busy while the last large one is
 * unpacked. Returns how many are large. */
size_t order_downloads(struct arena *arena, struct fetch_items *items);
