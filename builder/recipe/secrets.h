/* A recipe that was typed, or a lock of format 1 or 2, may have a token in a URL. It is taken
 * out when the file is loaded, so that no lock or bundle gets it, and is kept for the download. */
#pragma once

#include "recipe/lock.h"

void secrets_take_from_recipe(struct arena *arena, struct recipe *recipe);
void secrets_take_from_files(struct arena *arena, const struct locked_packages *files);
/* Returns a copy in which each variable that holds a secret has stars and a short digest. */
struct recipe *secrets_hide_variables(struct arena *arena, const struct recipe *recipe);
/* Locks and manifests of format 1 and 2 hold the digest of the recipe with its tokens. */
bool recipe_has_digest(struct arena *arena, const struct recipe *recipe, const char *digest);
