/* Tells uv which indexes to search: the recipe's own, PyPI, and pip's extra indexes at this site.
 */
#pragma once

#include "solve/uv.h"

/* Returns the part of a uv.toml that names the indexes. */
const char *indexes_settings(const struct solve *solve, const struct uv_request *request);
/* Returns a pyproject.toml that ties the requested projects to their "sources", or NULL. uv has no
 * other way to tie a project to an index. */
const char *indexes_project(const struct solve *solve, const struct uv_request *request);
/* Returns constraints that rule out each other project in "sources", so PyPI's is never taken. */
struct texts indexes_constraints(const struct solve *solve, const struct uv_request *request);
/* Adds what the indexes have to do with a failed solve, if anything. */
void indexes_explain(const struct solve *solve, const struct uv_request *request,
                     const struct complaint *complaint, struct error *err);
/* Returns true if a package may come from anywhere but PyPI. */
bool indexes_are_several(const struct solve *solve);
/* Sets the pin's `index` or `links` from the URL that uv printed for it. */
int indexes_set_origin(const struct solve *solve, struct locked_package *pin, const char *printed,
                       struct error *err);
