#pragma once

#include "formats/schema.h"

extern const struct schema_key recipe_keys[];

/* Locks and options hold these kinds of value too. */
bool recipe_is_name(const char *text);
bool recipe_is_version(const char *text);
bool recipe_is_release(const char *text);
bool recipe_is_requirement(const char *text);
bool recipe_is_public_url(const char *text);
bool recipe_is_import(const char *text);
bool recipe_is_framework(const char *text);
bool recipe_is_day(const char *text);
bool recipe_is_index(const char *text);
bool recipe_is_repository(const char *text);
bool recipe_is_revision(const char *text);
/* Returns true for the name of a variable that a bundle may set, and tfbundle does not. */
bool recipe_is_variable(const char *text);
