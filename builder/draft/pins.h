/* These read the Python and the framework out of recipes and dependencies. */
#pragma once

#include "inputs/project.h"

/* All three are NULL if the recipe pins no framework. */
struct recipe_framework {
    const char *name, *version;
    const char *requirement; /* It is NULL if the framework is one of the recipe's "files". */
};
struct recipe_framework pins_framework_of(struct arena *arena, const struct recipe *recipe);
/* Returns the first two numbers of the Python that the recipe names, or NULL. */
const char *pins_python_of(struct arena *arena, const struct recipe *recipe);
const char *pins_release_of(struct arena *arena, const char *version);
bool pins_is_python(const struct dependency *dependency);
/* Returns true if a dependency on Python allows some patch of this release. */
bool pins_allow_python(const struct dependency *dependency, const char *release);
