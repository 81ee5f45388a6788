/* The launchers and tfbundle-run do this before they become another program. */
#pragma once

/* Returns the bundle under `root`, which is a bundle or a virtual environment with a copy of our
 * programs. */
const char *start_up_bundle_under(const char *root);
/* Does the same, but returns NULL, and prints the remedy, if that bundle is gone or has
 * another Python than it had. */
const char *start_up_find_bundle(const char *root);
/* Holds the bundle, and gives one of its own programs the prefix, PATH and variables that it needs.
 */
void start_up_enter(const char *bundle);
/* Becomes the launcher of a packed version, with one of the options in common/packed.h. */
_Noreturn void start_up_through_packed(const char *version, const char *option, char *const *words);
