/* uv looks only in an environment's own site-packages, and would install the bundle's packages a
 * second time. So an overlay holds a stub for each, which its start-up hook hides from Python. */
#pragma once

#include "bundle/overlay.h"

/* Only a stub has this file. */
#define STUB_MARK "tfbundle-stub"

/* Replaces the stubs, and writes the limits that uv is to keep. `site` is relative to both roots.
 */
int overlay_write_stubs(const struct overlay *overlay, const char *site, struct error *err);
