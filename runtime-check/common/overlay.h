/* An overlay holds a copy of its bundle's lock, which shows when the bundle has been rebuilt. */
#pragma once

#include <stdbool.h>

#define OVERLAY_LOCK ".tfbundle-lock.json"
#define OVERLAY_BUNDLES_LOCK "share/tfbundle/recipe.lock.json"
/* This variable names the overlay that has been reported, so that a command says it once. */
#define OVERLAY_REPORTED "TFBUNDLE_REPORTED_OVERLAY"

/* Prints the remedy if the bundle under `overlay` has other packages than it had. Returns false if
 * it also has another Python, which cannot run the overlay's packages. */
bool overlay_check_bundle(const char *overlay, const char *bundle);
