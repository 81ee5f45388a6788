/* Modulefiles for Environment Modules and Lmod. They only declare, so that unloading undoes them.
 */
#pragma once

#include "bundle/bundle.h"

struct module {
    const char *name;
    const struct bundle *bundle;
    const char *root; /* where the bundle, or an overlay on it, will be */
};

const char *modulefile_tcl(struct arena *arena, const struct module *module);
const char *modulefile_lua(struct arena *arena, const struct module *module);
/* A .version file, which makes whatever the link `current` names the default. */
const char *modulefile_default(struct arena *arena, const char *current);
