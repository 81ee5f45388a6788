#pragma once

#include "bundle/bundle.h"

/* Returns the variables of a bundle's recipe and packages, for when it lies at `root`. */
struct pairs bundle_variables(struct arena *arena, const struct bundle *bundle, const char *root);
