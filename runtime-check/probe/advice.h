/* Which built-in recipes would run on this node. */
#pragma once

#include "common/catalogue.h"
#include "probe/findings.h"

/* Whether enough is known of the node to say. */
bool advice_is_possible(const struct findings *findings);
/* The best that the recipe could do on any GPU here. Worse than SUPPORT_NOT_PROMISED means that it
 * cannot run. */
enum gpu_support advice_for(const struct catalogue_entry *entry, const struct findings *findings);
