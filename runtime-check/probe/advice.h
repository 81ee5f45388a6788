/* This finds the built-in recipes that would run on this node. */
#pragma once

#include "common/catalogue.h"
#include "probe/findings.h"

bool advice_is_possible(const struct findings *findings);
/* Returns the best that the recipe could do on any GPU here. Anything worse than
 * SUPPORT_NOT_PROMISED cannot run. */
enum gpu_support advice_for(const struct catalogue_entry *entry, const struct findings *findings);
