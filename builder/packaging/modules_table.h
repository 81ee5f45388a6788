/* recipes/table/modules.json says which project provides a module. `module` may be dotted. */
#pragma once

#include "base/base.h"

struct module_source {
    const char *module;  /* This is the part of the name that was looked up, such as "yaml". */
    const char *project; /* Unless NULL, this project on PyPI provides it. */
    /* Unless NULL, it is not on PyPI. These are such as "NVIDIA's", and a requirement. */
    const char *maker, *elsewhere;
    bool is_standard;
    const char *removed_in; /* Unless NULL, Python has lacked it from this release on. */
};

struct module_source modules_table_find(struct arena *arena, const char *module);
/* Returns true if the table knows this normalised name as a project on PyPI. */
bool modules_table_has_project(const char *project);
/* Returns true if a package of this normalised name probably provides the module. That is a reason
 * to install nothing more, and never a reason to install it. */
bool modules_table_provides(const char *package, const struct module_source *source);
bool modules_table_is_provided(const struct texts *packages, const struct module_source *source);
