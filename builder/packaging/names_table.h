/* recipes/table/names.json says which packages are the same software, and which a bundle must not
 * take. Every name here is normalised. */
#pragma once

#include "formats/json.h"

const struct json *names_table_load(void);
/* Returns true if `name` matches one of the patterns in this array. */
bool names_table_matches(const struct json *patterns, const char *name);
/* Does the same for the array that the table has under `key`. */
bool names_table_lists(const char *key, const char *name);
/* Returns why the package is left out, or NULL. */
const char *names_table_reason(const struct json *table, const char *name, bool is_conda);
/* Returns PyPI's name for a conda package, or NULL if the table does not know one. */
const char *names_table_pypi_name(const struct json *table, const char *conda_name);
/* Returns the project that a bundle takes in place of this one and sets `*reason`, or returns NULL.
 */
const char *names_table_replacement(const struct json *table, const char *project,
                                    const char **reason);
/* Returns all the projects that install the same module as this one, or NULL. */
const struct json *names_table_group(const struct json *table, const char *project);
/* Returns a project among `present` that installs the same module and is preferred, or NULL. */
const char *names_table_rival(const struct json *table, const char *project,
                              const struct texts *present);
