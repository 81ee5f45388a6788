/* These modulefiles suit Environment Modules and Lmod. They only declare settings, so that
 * unloading undoes them. */
#pragma once

#include "bundle/bundle.h"

struct module {
    const char *name;
    const struct bundle *bundle;
    const char *root; /* The bundle, or an overlay on it, will be here. */
};

const char *modulefile_tcl(struct arena *arena, const struct module *module);
const char *modulefile_lua(struct arena *arena, const struct module *module);
/* Returns a .version file, which makes the target of the link `current` the default. */
const char *modulefile_default(struct arena *arena, const char *current);
/* Returns true for such a file of release 0.1, which has no seal. */
bool modulefile_is_unsealed_default(const char *text);
bool modulefile_names_root(struct arena *arena, const char *text, const char *root);
